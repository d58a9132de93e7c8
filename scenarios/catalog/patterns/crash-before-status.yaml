apiVersion: squall/v1
kind: Scenario
name: crash-before-status
description: >-
  After a crash between a create and its record, the operator trips over its own pod. The task
  still looks new, so it is submitted again and fails on the name clash. A model-written model
  of the pattern in kubeflow/spark-operator#2788.
target: crash-before-status
defects: [crash-before-status]
finding:
  invariant: same-outcome
seed: 1
steps:
  - apply: Task/stream
faults:
  - kind: crash
    match: {verb: create, resource: pods}
manifests:
  - apiVersion: patterns.squall.test/v1
    kind: Task
    metadata: {name: stream}
    spec: {image: stream}
