apiVersion: squall/v1
kind: Scenario
name: role-lacks-verb
description: >-
  The operator's own role does not let it delete a child that has left the spec. Every reconcile
  fails from then on, and the child stays. A model-written model of the pattern in
  volcano-sh/kthena#1645.
target: role-lacks-verb
defects: [role-lacks-verb]
finding:
  invariant: permitted
seed: 1
steps:
  - apply: Website/shop
    settle: true
  - edit: Website/shop
    patch: {spec: {autoscaling: null}}
manifests:
  - apiVersion: patterns.squall.test/v1
    kind: Website
    metadata: {name: shop}
    spec:
      autoscaling: {maxReplicas: 3}
