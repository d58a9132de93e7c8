apiVersion: squall/v1
kind: Scenario
name: watch-not-resumed
description: >-
  A watch that expires is logged as closed, and never opened again. After the 410, the operator
  learns that a pod has gone only from its next poll. A model-written model of the pattern in
  apache/spark#38518.
target: watch-not-resumed
defects: [watch-not-resumed]
finding:
  invariant: watch-resumes
seed: 1
steps:
  - apply: Cluster/small
faults:
  - kind: watch-expiry
    match: {resource: pods}
    delay: 10s
  - kind: pod-churn
    delay: 20s
    times: 1
manifests:
  - apiVersion: patterns.squall.test/v1
    kind: Cluster
    metadata: {name: small}
    spec: {replicas: 1}
