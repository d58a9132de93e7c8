apiVersion: squall/v1
kind: Scenario
finding:
  invariant: bounded-growth
  message: Operator.reconciliations.statusByObject grew from 0 to 3 while 3 objects were created and deleted, and stayed at 3
  cause: Operator.reconciliations.statusByObject
  id: 3832aff4
  runtime: stock
seed: 1
steps:
  - churn: Alertmanager/main
    times: 1
    lifetime: 30s
manifests:
  - apiVersion: monitoring.coreos.com/v1
    kind: Alertmanager
    metadata:
      name: main
    spec:
      replicas: 2
