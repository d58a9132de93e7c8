apiVersion: squall/v1
kind: Scenario
name: stale-cache-duplicates
description: >-
  Pods are counted in a cache that lacks the last creates, so they are made again. Pod events
  are late, and the operator's own status write starts the second pass. A model-written model of
  the pattern in ray-project/kuberay#715.
target: stale-cache-duplicates
defects: [stale-cache-duplicates]
finding:
  invariant: no-duplicates
seed: 1
steps:
  - apply: Cluster/small
faults:
  - kind: watch-lag
    match: {resource: pods}
    lag: 5s
    for: 10s
manifests:
  - apiVersion: patterns.squall.test/v1
    kind: Cluster
    metadata: {name: small}
    spec: {replicas: 1}
