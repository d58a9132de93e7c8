apiVersion: squall/v1
kind: Scenario
finding:
  invariant: no-crash
  message: the process ended by itself, with exit status 7
  cause: exit status 7
  runtime: exact
seed: 1
steps:
  - apply: ConfigMap/a
faults:
  - kind: server-error
    match:
      process: operator
    for: 1s
manifests:
  - apiVersion: v1
    data:
      colour: red
    kind: ConfigMap
    metadata:
      name: a
