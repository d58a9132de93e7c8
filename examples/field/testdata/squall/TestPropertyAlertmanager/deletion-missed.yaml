apiVersion: squall/v1
kind: Scenario
description: An Alertmanager is deleted while its watch is cut. The operator keeps its references for good.
finding:
  invariant: no-stale-entries
  message: Operator.reconciliations.refTracker still has an entry for alertmanagers/main, 1h8m1s after it was deleted
  cause: Operator.reconciliations.refTracker
  id: a535e4d9
  runtime: stock
  known: true
seed: 1
steps:
  - apply: Alertmanager/main
    settle: true
  - delete: Alertmanager/main
faults:
  - kind: watch-expiry
    match:
      process: operator
      resource: alertmanagers
    after:
      process: user
      verb: delete
      resource: alertmanagers
      name: main
manifests:
  - apiVersion: monitoring.coreos.com/v1
    kind: Alertmanager
    metadata:
      name: main
    spec:
      replicas: 2
