apiVersion: squall/v1
kind: Scenario
name: removed-field-stays
description: >-
  Tolerations that the user has removed stay on the pods. No fault is needed: they are copied to
  the Deployment only when some are wanted. A model-written model of the pattern in
  openshift/cluster-ingress-operator#213.
target: removed-field-stays
defects: [removed-field-stays]
finding:
  invariant: fresh-start
seed: 1
steps:
  - apply: Website/blog
    settle: true
  - edit: Website/blog
    patch: {spec: {tolerations: null}}
manifests:
  - apiVersion: patterns.squall.test/v1
    kind: Website
    metadata: {name: blog}
    spec:
      tolerations: [{key: dedicated, operator: Equal, value: frontend, effect: NoSchedule}]
