apiVersion: squall/v1
kind: Scenario
name: init-failure-hangs
description: >-
  A failure is held back for a sidecar that a failed init container never lets start. The user's
  init container fails the pod, and the task stays Running. A model-written model of the pattern
  in argoproj/argo-workflows#10717.
target: init-failure-hangs
defects: [init-failure-hangs]
finding:
  invariant: child-failure-noticed
seed: 1
steps:
  - apply: Task/report
faults:
  - kind: init-crash
    times: 1
manifests:
  - apiVersion: patterns.squall.test/v1
    kind: Task
    metadata: {name: report}
    spec: {image: report, initImage: fetch}
