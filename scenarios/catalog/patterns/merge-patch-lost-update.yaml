apiVersion: squall/v1
kind: Scenario
name: merge-patch-lost-update
description: >-
  A merge patch with no resourceVersion wipes out a finalizer that another controller just
  added. The other controller writes between this one's read and its patch. A model-written
  model of the pattern in kubermatic/kubermatic#6759.
target: merge-patch-lost-update
defects: [merge-patch-lost-update]
finding:
  invariant: no-lost-update
seed: 1
steps:
  - apply: Cluster/small
faults:
  - kind: concurrent-writer
    match: {verb: patch, resource: clusters}
manifests:
  - apiVersion: patterns.squall.test/v1
    kind: Cluster
    metadata: {name: small}
    spec: {replicas: 1}
