apiVersion: squall/v1
kind: Scenario
description: The write that admits a Workload fails. The scheduler tries again at once, for as long as that lasts.
finding:
  invariant: backs-off
  message: the operator tried patch workloads/status without slowing down, though it failed each time
  cause: workload/workload.go:1216
  runtime: stock
  known: true
seed: 103
steps:
  - apply: Job/train
faults:
  - kind: server-error
    match: {verb: patch, resource: workloads/status}
    code: 504
    for: 1m
manifests:
  - apiVersion: batch/v1
    kind: Job
    metadata:
      name: train
      labels:
        kueue.x-k8s.io/queue-name: main
    spec:
      suspend: true
      parallelism: 2
      completions: 2
      template:
        spec:
          restartPolicy: Never
          containers:
            - name: main
              image: train:1.0
              resources:
                requests: {cpu: 1}
