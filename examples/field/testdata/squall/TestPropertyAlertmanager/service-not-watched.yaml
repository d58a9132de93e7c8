apiVersion: squall/v1
kind: Scenario
description: The governing Service is deleted. The operator does not notice until something else wakes it.
finding:
  invariant: restart-changes-nothing
  message: after 21m30s at rest, a restart made the operator create services/alertmanager-operated
  cause: services not watched
  id: 61644c28
  runtime: stock
  known: true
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
