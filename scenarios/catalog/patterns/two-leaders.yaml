apiVersion: squall/v1
kind: Scenario
name: two-leaders
description: >-
  Controllers run as long as the process does, so a deposed leader works on. The leader cannot
  renew its lease, another replica takes over, and both then act on the user's changes. A
  model-written model of the pattern in kyverno/kyverno#14984.
target: two-leaders
defects: [two-leaders]
finding:
  invariant: single-leader
seed: 1
steps:
  - apply: Cluster/small
    wait: 1m
  - edit: Cluster/small
    patch: {spec: {replicas: 2}}
    wait: 10s
  - edit: Cluster/small
    patch: {spec: {replicas: 3}}
    wait: 10s
  - edit: Cluster/small
    patch: {spec: {replicas: 1}}
    wait: 10s
faults:
  - kind: partition
    match: {resource: leases}
    delay: 10s
    for: 45s
manifests:
  - apiVersion: patterns.squall.test/v1
    kind: Cluster
    metadata: {name: small}
    spec: {replicas: 1}
