apiVersion: squall/v1
kind: Scenario
name: lost-reply-as-failure
description: >-
  A create whose reply is lost fails the task, though the pod exists. The server stores the
  driver and then answers 504. A model-written model of the pattern in
  apache/spark-kubernetes-operator#530.
target: lost-reply-as-failure
defects: [lost-reply-as-failure]
finding:
  invariant: same-outcome
seed: 1
steps:
  - apply: Task/stream
faults:
  - kind: reply-lost
    match: {verb: create, resource: pods}
    code: 504
    times: 1
manifests:
  - apiVersion: patterns.squall.test/v1
    kind: Task
    metadata: {name: stream}
    spec: {image: stream}
