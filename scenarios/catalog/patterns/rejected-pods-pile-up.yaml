apiVersion: squall/v1
kind: Scenario
name: rejected-pods-pile-up
description: >-
  Failed pods are replaced at once and kept, so rejected ones pile up. Every create succeeds, so
  nothing ever backs off. A model-written model of the pattern in kubernetes/kubernetes#72593.
target: rejected-pods-pile-up
defects: [rejected-pods-pile-up]
finding:
  invariant: bounded-growth
seed: 1
steps:
  - apply: Cluster/small
faults:
  - kind: kubelet-reject
    times: 120
manifests:
  - apiVersion: patterns.squall.test/v1
    kind: Cluster
    metadata: {name: small}
    spec: {replicas: 1}
