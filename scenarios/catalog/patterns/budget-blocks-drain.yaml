apiVersion: squall/v1
kind: Scenario
name: budget-blocks-drain
description: >-
  A disruption budget demands one available pod of a cluster that has only one. Every eviction
  is refused, and the drain of its node never ends. A model-written model of the pattern in
  DataDog/datadog-operator#401.
target: budget-blocks-drain
defects: [budget-blocks-drain]
finding:
  invariant: drain-finishes
seed: 1
steps:
  - apply: Cluster/small
faults:
  - kind: drain
    delay: 10s
manifests:
  - apiVersion: patterns.squall.test/v1
    kind: Cluster
    metadata: {name: small}
    spec: {replicas: 1}
