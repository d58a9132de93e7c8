apiVersion: squall/v1
kind: Scenario
name: namesake-inherits-expectations
description: >-
  A re-created object waits for pods that were made for its namesake. The first pod's event is
  late, and no pass falls between the deletion and the new cluster, which gets no pods. A
  model-written model of the pattern in kubernetes/kubernetes#131917.
target: namesake-inherits-expectations
defects: [namesake-inherits-expectations]
finding:
  invariant: converges
seed: 1
steps:
  - apply: Cluster/small
    wait: 1s
  - delete: Cluster/small
  - apply: Cluster/small
faults:
  - kind: watch-lag
    match: {resource: pods}
    lag: 10s
    for: 10s
  - kind: watch-expiry
    match: {resource: clusters}
    delay: 500ms
    down: 1s
manifests:
  - apiVersion: patterns.squall.test/v1
    kind: Cluster
    metadata: {name: small}
    spec: {replicas: 1}
