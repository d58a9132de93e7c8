apiVersion: squall/v1
kind: Scenario
description: The Job is reconciled again before the cache shows its Workload. The create is repeated with no pause.
finding:
  invariant: backs-off
  message: the operator repeated a failing request, create workloads, in a tight loop
  cause: jobframework/reconciler.go:1595
  runtime: stock
  known: true
seed: 82
steps:
  - apply: Job/train
    wait: 2s
faults:
  - kind: watch-lag
    match: {resource: workloads}
    lag: 1m30s
    for: 1m30s
  - kind: edit
    after: {process: operator, verb: create, resource: workloads}
    delay: 1s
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
