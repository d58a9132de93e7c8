apiVersion: squall/v1
kind: Scenario
name: crash-during-resize
description: >-
  A crash after the StatefulSet is deleted erases the only sign that volumes must grow. The new
  StatefulSet has the new size, and the claims keep the old one for good. A model-written model
  of the pattern in rabbitmq/cluster-operator#782.
target: crash-during-resize
defects: [crash-during-resize]
finding:
  invariant: same-outcome
seed: 1
steps:
  - apply: Cluster/queue
    settle: true
  - edit: Cluster/queue
    patch: {spec: {storage: 15Gi}}
faults:
  - kind: crash
    match: {verb: delete, resource: statefulsets}
manifests:
  - apiVersion: patterns.squall.test/v1
    kind: Cluster
    metadata: {name: queue}
    spec: {replicas: 2, storage: 10Gi}
