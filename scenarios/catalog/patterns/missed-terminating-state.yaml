apiVersion: squall/v1
kind: Scenario
name: missed-terminating-state
description: >-
  A member's claim is deleted only if a reconcile happens to see its pod terminating. The pod
  starts to terminate and goes while its watch is cut, so no pass sees that, and its claim
  stays. A model-written model of the pattern in instaclustr/cassandra-operator#398.
target: missed-terminating-state
defects: [missed-terminating-state]
finding:
  invariant: no-orphans
seed: 1
steps:
  - apply: Cluster/queue
    wait: 10s
  - edit: Cluster/queue
    patch: {spec: {replicas: 1}}
faults:
  - kind: watch-expiry
    match: {resource: pods}
    delay: 9s
    down: 5s
manifests:
  - apiVersion: patterns.squall.test/v1
    kind: Cluster
    metadata: {name: queue}
    spec: {replicas: 2, storage: 10Gi}
