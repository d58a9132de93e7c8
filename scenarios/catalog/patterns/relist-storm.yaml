apiVersion: squall/v1
kind: Scenario
name: relist-storm
description: >-
  One expired page fails the whole sync, which starts again every ten seconds. History is
  compacted between two pages on every attempt, and the wait never grows. A model-written model
  of the pattern in argoproj/gitops-engine#520.
target: relist-storm
defects: [relist-storm]
finding:
  invariant: backs-off
seed: 1
steps:
  - apply: Cluster/small
faults:
  - kind: list-expiry
    match: {resource: nodes}
    for: 5m
  - kind: watch-expiry
    delay: 10s
manifests:
  - apiVersion: patterns.squall.test/v1
    kind: Cluster
    metadata: {name: small}
    spec: {replicas: 1}
