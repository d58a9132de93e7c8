apiVersion: squall/v1
kind: Scenario
name: timeout-as-success
description: >-
  A create that timed out is taken for done, and never repeated. The server stores nothing, so
  the cluster stays a pod short. A model-written model of the pattern in
  kubernetes/kubernetes#67662.
target: timeout-as-success
defects: [timeout-as-success]
finding:
  invariant: converges
seed: 1
steps:
  - apply: Cluster/large
faults:
  - kind: server-error
    match: {verb: create, resource: pods}
    code: 504
    times: 1
manifests:
  - apiVersion: patterns.squall.test/v1
    kind: Cluster
    metadata: {name: large}
    spec: {replicas: 3}
