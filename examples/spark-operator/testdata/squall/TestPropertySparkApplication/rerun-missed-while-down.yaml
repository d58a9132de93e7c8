apiVersion: squall/v1
kind: Scenario
description: A finished job is edited while no replica leads. It is never run again.
finding:
  invariant: same-outcome
  message: sparkapplications/job got no new pods after it was edited, as it does without the faults
  cause: sparkapplications edit lost
  id: d5f11cfb
  runtime: exact
  known: true
seed: 1
steps:
  - apply: SparkApplication/job
    wait: 1m0s
  - edit: SparkApplication/job
    patch:
      spec:
        executor:
          instances: 2
faults:
  - kind: partition
    match:
      process: operator
      resource: leases
    for: 45s
manifests:
  - apiVersion: sparkoperator.k8s.io/v1beta2
    kind: SparkApplication
    metadata:
      name: job
    spec:
      image: spark:4.0.4
      mainApplicationFile: local:///app.jar
