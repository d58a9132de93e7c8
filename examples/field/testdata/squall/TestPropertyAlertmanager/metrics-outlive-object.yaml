apiVersion: squall/v1
kind: Scenario
description: An Alertmanager is deleted. The operator keeps its counts of selected resources for good.
finding:
  invariant: no-stale-entries
  message: Operator.rr.metrics.resources[] still has an entry for alertmanagers/main, 1h8m0s after it was deleted
  cause: Operator.rr.metrics.resources[]
  id: b50afb08
  runtime: stock
  known: true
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
