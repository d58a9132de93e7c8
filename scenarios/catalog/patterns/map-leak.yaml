apiVersion: squall/v1
kind: Scenario
name: map-leak
description: >-
  Deleted objects are saved in a map, and one path of the reconcile never takes them out. No
  fault is needed: any cluster that is not remote stays in memory. A model-written model of the
  pattern in kubernetes-sigs/kueue#3818.
target: map-leak
defects: [map-leak]
finding:
  invariant: no-stale-entries
seed: 1
steps:
  - apply: Cluster/small
    wait: 10s
  - delete: Cluster/small
manifests:
  - apiVersion: patterns.squall.test/v1
    kind: Cluster
    metadata: {name: small}
    spec: {replicas: 1}
