apiVersion: squall/v1
kind: Scenario
name: tombstone-panic
description: >-
  A delete handler casts its argument, and a relist hands it a tombstone. The cluster is deleted
  while its watch is cut, and history is compacted before the informer is back. A model-written
  model of the pattern in open-policy-agent/kube-mgmt#35.
target: tombstone-panic
defects: [tombstone-panic]
finding:
  invariant: no-crash
seed: 1
steps:
  - apply: Cluster/small
    wait: 12s
  - delete: Cluster/small
faults:
  - kind: watch-expiry
    match: {resource: clusters}
    delay: 10s
    down: 5s
manifests:
  - apiVersion: patterns.squall.test/v1
    kind: Cluster
    metadata: {name: small}
    spec: {replicas: 1}
