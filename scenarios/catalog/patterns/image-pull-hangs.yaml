apiVersion: squall/v1
kind: Scenario
name: image-pull-hangs
description: >-
  The status follows the pod's phase, which says nothing of an image that cannot be pulled. The
  driver stays Pending, and the task stays Submitted with no error. A model-written model of the
  pattern in kubeflow/spark-operator#2667.
target: image-pull-hangs
defects: [image-pull-hangs]
finding:
  invariant: child-failure-noticed
seed: 1
steps:
  - apply: Task/stream
faults:
  - kind: image-pull
    for: 15m
manifests:
  - apiVersion: patterns.squall.test/v1
    kind: Task
    metadata: {name: stream}
    spec: {image: stream}
