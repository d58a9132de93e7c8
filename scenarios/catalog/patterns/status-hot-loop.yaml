apiVersion: squall/v1
kind: Scenario
name: status-hot-loop
description: >-
  A heartbeat in the status starts the next reconcile, for ever. No fault is needed: the watch
  has no filter, so the operator takes its own write for new work. A model-written model of the
  pattern in kubevirt/ssp-operator#59.
target: status-hot-loop
defects: [status-hot-loop]
finding:
  invariant: goes-quiet
seed: 1
steps:
  - apply: Cluster/small
manifests:
  - apiVersion: patterns.squall.test/v1
    kind: Cluster
    metadata: {name: small}
    spec: {replicas: 1}
