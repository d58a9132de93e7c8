apiVersion: squall/v1
kind: Scenario
name: upgrade-changes-selector
description: >-
  A new release writes another selector over that of an existing Deployment, which refuses it.
  No later change reaches that Deployment either. A model-written model of the pattern in
  jaegertracing/jaeger-operator#2370.
target: upgrade-changes-selector
defects: [upgrade-changes-selector]
finding:
  invariant: writes-are-valid
seed: 1
restore: true
manifests:
  - apiVersion: patterns.squall.test/v1
    kind: Website
    metadata: {name: blog, uid: 7b5bbeb5-a332-480f-b9b8-ca05ed9b0af6}
    spec:
      replicas: 1
  - apiVersion: apps/v1
    kind: Deployment
    metadata:
      name: blog
      uid: 42316089-09cc-4c82-88be-bbec3f9a2d72
      labels: {patterns.squall.test/owner: blog}
      ownerReferences:
        - {apiVersion: patterns.squall.test/v1, kind: Website, name: blog, uid: 7b5bbeb5-a332-480f-b9b8-ca05ed9b0af6, controller: true, blockOwnerDeletion: true}
    spec:
      replicas: 1
      selector:
        matchLabels: {patterns.squall.test/owner: blog}
      template:
        metadata:
          labels: {patterns.squall.test/owner: blog}
        spec:
          serviceAccountName: blog
          containers: [{name: server, image: server, args: [--log-level=info]}]
