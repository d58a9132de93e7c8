apiVersion: squall/v1
kind: Scenario
description: The status writes fail just as a Job fails. They are not tried again, so the JobSet is never marked as failed.
finding:
  invariant: converges
  message: 20m0s after healing, jobsets/train has status.conditions[Failed].status unset, against True without the faults
  cause: jobsets status.conditions[Failed].status
  id: b6e8d792
  runtime: stock
  known: true
seed: 1
steps:
  - apply: JobSet/train
    generated: true
faults:
  - kind: server-error
    match:
      process: operator
      verb: update
      resource: jobsets/status
    for: 3s
manifests:
  - apiVersion: jobset.x-k8s.io/v1alpha2
    kind: JobSet
    metadata:
      name: train
    spec:
      replicatedJobs:
        - name: workers
          template:
            spec:
              backoffLimit: 0
              template:
                spec:
                  containers:
                    - image: crashing.squall.invalid/trainer
                      name: main
