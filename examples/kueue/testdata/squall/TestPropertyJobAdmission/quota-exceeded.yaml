apiVersion: squall/v1
kind: Scenario
description: The reply to an admission is lost. Kueue frees that quota, and admits a second Job.
finding:
  invariant: within-quota
  message: running Jobs use 4 CPUs of a quota of 3
  cause: within-quota
  id: 884503a6
  runtime: exact
  known: true
seed: 286
steps:
  - apply: Job/train
  - apply: Job/report
faults:
  - kind: reply-lost
    match:
      process: operator
      verb: patch
      resource: workloads/status
    for: 1s
manifests:
  - apiVersion: batch/v1
    kind: Job
    metadata:
      labels:
        kueue.x-k8s.io/queue-name: main
      name: train
    spec:
      parallelism: 2
      template:
        spec:
          containers:
            - image: train:1.0
              name: main
              resources:
                requests:
                  cpu: 1
          restartPolicy: Never
  - apiVersion: batch/v1
    kind: Job
    metadata:
      labels:
        kueue.x-k8s.io/queue-name: main
      name: report
    spec:
      template:
        spec:
          containers:
            - image: report:1.0
              name: main
              resources:
                requests:
                  cpu: 2
          restartPolicy: Never
