apiVersion: squall/v1
kind: Scenario
name: fights-autoscaler
description: >-
  Each update of an autoscaled Deployment puts it back to one replica. The operator sends no
  count, which the server reads as 1, so the autoscaler's new pods are stopped again and again.
  A model-written model of the pattern in apache/superset-kubernetes-operator#151.
target: fights-autoscaler
defects: [fights-autoscaler]
finding:
  invariant: goes-quiet
seed: 1
steps:
  - apply: Website/shop
faults:
  - kind: autoscale
    for: 2m
manifests:
  - apiVersion: patterns.squall.test/v1
    kind: Website
    metadata: {name: shop}
    spec:
      autoscaling: {maxReplicas: 3}
