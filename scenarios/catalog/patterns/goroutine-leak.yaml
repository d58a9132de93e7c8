apiVersion: squall/v1
kind: Scenario
name: goroutine-leak
description: >-
  Each object gets a background worker, which its finalizer never stops. No fault is needed:
  every cluster that comes and goes leaves a goroutine. A model-written model of the pattern in
  DataDog/datadog-operator#2803.
target: goroutine-leak
defects: [goroutine-leak]
finding:
  invariant: bounded-growth
seed: 1
steps:
  - churn: Cluster/small
    times: 2
    lifetime: 10s
manifests:
  - apiVersion: patterns.squall.test/v1
    kind: Cluster
    metadata: {name: small}
    spec: {replicas: 1}
