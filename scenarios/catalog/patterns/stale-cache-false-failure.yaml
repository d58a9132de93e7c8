apiVersion: squall/v1
kind: Scenario
name: stale-cache-false-failure
description: >-
  A driver that the cache does not show yet is taken for lost. The task's own update arrives 300
  ms ahead of its pod, and the failure is final. A model-written model of the pattern in
  kubeflow/spark-operator#2302.
target: stale-cache-false-failure
defects: [stale-cache-false-failure]
finding:
  invariant: same-outcome
seed: 1
# Three tasks, since one now and then loses this race in a reference run too, and is then not compared.
steps:
  - apply: Task/stream
  - apply: Task/ingest
  - apply: Task/export
faults:
  - kind: watch-lag
    match: {resource: pods}
    lag: 300ms
    for: 5s
manifests:
  - apiVersion: patterns.squall.test/v1
    kind: Task
    metadata: {name: stream}
    spec: {image: stream}
  - apiVersion: patterns.squall.test/v1
    kind: Task
    metadata: {name: ingest}
    spec: {image: ingest}
  - apiVersion: patterns.squall.test/v1
    kind: Task
    metadata: {name: export}
    spec: {image: export}
