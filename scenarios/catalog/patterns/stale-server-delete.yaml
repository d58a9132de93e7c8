apiVersion: squall/v1
kind: Scenario
name: stale-server-delete
description: >-
  An old view of a deleted cluster makes the operator delete its successor's StatefulSet. The
  operator restarts against an API server that froze while the first cluster was terminating. A
  model-written model of the pattern in rabbitmq/cluster-operator#648.
target: stale-server-delete
defects: [stale-server-delete]
finding:
  invariant: no-stale-delete
seed: 1
steps:
  - apply: Cluster/queue
    wait: 10s
  - delete: Cluster/queue
  - apply: Cluster/queue
faults:
  - kind: stale-replica
    after: {process: user, verb: delete}
    for: 1m
  - kind: crash
    after: {process: user, verb: delete}
    delay: 15s
manifests:
  - apiVersion: patterns.squall.test/v1
    kind: Cluster
    metadata: {name: queue}
    spec: {replicas: 2, storage: 10Gi}
