apiVersion: squall/v1
kind: Scenario
name: outside-resource-duplicated
description: >-
  The status, written afterwards, is the only record of a network that a cloud service made.
  After a crash between the two, a second network is made and the first is never deleted. A
  model-written model of the pattern in aws-controllers-k8s/community#2062.
target: outside-resource-duplicated
defects: [outside-resource-duplicated]
finding:
  invariant: no-duplicates
seed: 1
steps:
  - apply: Cluster/small
faults:
  - kind: crash
    match: {verb: create, resource: outside, name: cloud.squall.test/networks}
manifests:
  - apiVersion: patterns.squall.test/v1
    kind: Cluster
    metadata: {name: small}
    spec: {replicas: 1}
