apiVersion: squall/v1
kind: Scenario
finding:
  invariant: bounded-growth
  message: Operator.rr.metrics.resources[] grew from 0 to 6 while 3 objects were created and deleted, and stayed at 6
  cause: Operator.rr.metrics.resources[]
  id: 4b7cf100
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
      alertmanagerConfigSelector: {}
