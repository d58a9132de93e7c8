apiVersion: squall/v1
kind: Scenario
name: optional-section-panics
description: >-
  A default is filled in through an optional section that every sample has. No fault is needed:
  an object without it is a nil dereference at each reconcile. A model-written model of the
  pattern in percona/percona-postgresql-operator#699.
target: optional-section-panics
defects: [optional-section-panics]
finding:
  invariant: no-crash
seed: 1
steps:
  - apply: Website/blog
manifests:
  - apiVersion: patterns.squall.test/v1
    kind: Website
    metadata: {name: blog}
    spec:
      replicas: 1
