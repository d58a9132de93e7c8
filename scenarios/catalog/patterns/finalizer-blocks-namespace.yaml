apiVersion: squall/v1
kind: Scenario
name: finalizer-blocks-namespace
description: >-
  A finalizer must create a Job, which a terminating namespace refuses. Neither the cluster nor
  its namespace ever goes. A model-written model of the pattern in ray-project/kuberay#3388.
target: finalizer-blocks-namespace
defects: [finalizer-blocks-namespace]
finding:
  invariant: deletion-finishes
seed: 1
steps:
  - apply: Cluster/team/small
faults:
  - kind: namespace-deletion
    match: {namespace: team}
    delay: 10s
manifests:
  - apiVersion: patterns.squall.test/v1
    kind: Cluster
    metadata: {name: small, namespace: team}
    spec: {replicas: 1}
