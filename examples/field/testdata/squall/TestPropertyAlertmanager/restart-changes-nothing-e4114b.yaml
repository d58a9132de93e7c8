apiVersion: squall/v1
kind: Scenario
finding:
  invariant: restart-changes-nothing
  message: after 21m30s at rest, a restart made the operator create services/alertmanager-operated
  cause: create services
  id: c0db08fe
  runtime: stock
seed: 1
steps:
  - apply: Alertmanager/main
faults:
  - kind: child-delete
    match:
      resource: services
      name: alertmanager-operated
manifests:
  - apiVersion: monitoring.coreos.com/v1
    kind: Alertmanager
    metadata:
      name: main
    spec:
      replicas: 2
