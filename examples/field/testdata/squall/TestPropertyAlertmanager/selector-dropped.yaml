apiVersion: squall/v1
kind: Scenario
description: One status write fails. The second try leaves out the selector, and no later write puts it back.
finding:
  invariant: same-outcome
  message: alertmanagers/main has status.selector unset, against a value of 134 bytes without the faults
  cause: alertmanagers status.selector
  id: 2ae9effb
  runtime: stock
  known: true
seed: 1
steps:
  - apply: Alertmanager/main
faults:
  - kind: server-error
    match:
      process: operator
      verb: patch
      resource: alertmanagers/status
      sets: Available=True
    times: 1
manifests:
  - apiVersion: monitoring.coreos.com/v1
    kind: Alertmanager
    metadata:
      name: main
    spec:
      replicas: 2
