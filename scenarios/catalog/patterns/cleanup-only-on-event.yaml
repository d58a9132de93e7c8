apiVersion: squall/v1
kind: Scenario
name: cleanup-only-on-event
description: >-
  A pod with no owner is deleted in one try, on an event that can be missed. The task is deleted
  while the operator is down, and its driver runs on. A model-written model of the pattern in
  kubeflow/spark-operator#834.
target: cleanup-only-on-event
defects: [cleanup-only-on-event]
finding:
  invariant: no-orphans
seed: 1
steps:
  - apply: Task/stream
    wait: 15s
  - delete: Task/stream
faults:
  - kind: crash
    delay: 10s
    down: 20s
manifests:
  - apiVersion: patterns.squall.test/v1
    kind: Task
    metadata: {name: stream}
    spec: {image: stream}
