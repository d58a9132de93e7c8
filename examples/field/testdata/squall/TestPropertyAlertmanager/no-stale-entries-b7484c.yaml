apiVersion: squall/v1
kind: Scenario
finding:
  invariant: no-stale-entries
  message: Operator.reconciliations.refTracker[] still has an entry for secrets/hook, 1h8m7s after it was deleted
  cause: Operator.reconciliations.refTracker[]
  id: 47bdd794
  runtime: stock
seed: 1
steps:
  - apply: Secret/hook
  - apply: AlertmanagerConfig/team
  - apply: Alertmanager/main
  - delete: Secret/hook
manifests:
  - apiVersion: v1
    kind: Secret
    metadata:
      name: hook
    stringData:
      url: http://hook.example.com/alerts
  - apiVersion: monitoring.coreos.com/v1alpha1
    kind: AlertmanagerConfig
    metadata:
      name: team
    spec:
      receivers:
        - name: hook
          webhookConfigs:
            - urlSecret:
                key: url
                name: hook
  - apiVersion: monitoring.coreos.com/v1
    kind: Alertmanager
    metadata:
      name: main
    spec:
      alertmanagerConfigSelector: {}
