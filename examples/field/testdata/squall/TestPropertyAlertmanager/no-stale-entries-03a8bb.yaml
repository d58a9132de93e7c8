apiVersion: squall/v1
kind: Scenario
finding:
  invariant: no-stale-entries
  message: Operator.rr.metrics.resources[] still has an entry for alertmanagers/main, 1h8m0s after it was deleted
  cause: Operator.rr.metrics.resources[]
  id: b50afb08
  runtime: stock
seed: 1
steps:
  - apply: Alertmanager/main
    settle: true
  - delete: Alertmanager/main
manifests:
  - apiVersion: monitoring.coreos.com/v1
    kind: Alertmanager
    metadata:
      name: main
    spec:
      alertmanagerConfigSelector: {}
