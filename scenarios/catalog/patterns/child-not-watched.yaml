apiVersion: squall/v1
kind: Scenario
name: child-not-watched
description: >-
  A deleted Role is not restored, because nothing watches it. It comes back only when something
  else wakes the reconciler, such as a restart. A model-written model of the pattern in
  kubearchive/kubearchive#1865.
target: child-not-watched
defects: [child-not-watched]
finding:
  invariant: restart-changes-nothing
seed: 1
steps:
  - apply: Website/blog
    wait: 30s
faults:
  - kind: child-delete
    match: {resource: roles}
    delay: 10s
manifests:
  - apiVersion: patterns.squall.test/v1
    kind: Website
    metadata: {name: blog}
    spec:
      replicas: 1
