apiVersion: squall/v1
kind: Scenario
description: An Alertmanager is deleted. The operator keeps the status of its last reconcile for good.
finding:
  invariant: no-stale-entries
  message: Operator.reconciliations.statusByObject still has an entry for alertmanagers/main, 1h8m0s after it was deleted
  cause: Operator.reconciliations.statusByObject
  runtime: stock
  known: true
seed: 1
steps:
  - apply: Alertmanager/main
  - delete: Alertmanager/main
manifests:
  - apiVersion: monitoring.coreos.com/v1
    kind: Alertmanager
    metadata:
      name: main
    spec:
      alertmanagerConfigSelector: {}
      replicas: 2
