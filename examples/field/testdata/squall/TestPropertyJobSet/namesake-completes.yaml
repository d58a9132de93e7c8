apiVersion: squall/v1
kind: Scenario
description: A finished JobSet is deleted and made again. The new one is marked Completed without running a Job.
finding:
  invariant: stands-alone
  message: jobsets/train says terminalState=Completed Completed=True without ever having jobs, which it needs in a cluster of its own
  cause: jobsets skip their work
  id: b25e4918
  runtime: stock
  known: true
seed: 1
steps:
  - apply: JobSet/train
    settle: true
  - delete: JobSet/train
  - apply: JobSet/train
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
              template:
                spec:
                  containers:
                    - image: trainer
                      name: main
