apiVersion: squall/v1
kind: Scenario
finding:
  invariant: same-outcome
  message: jobsets/train has 2 live jobs, against 1 without the faults
  cause: jobsets jobs
  id: e8cb8945
  runtime: stock
seed: 1
steps:
  - apply: JobSet/train
    generated: true
faults:
  - kind: watch-lag
    match:
      process: operator
      resource: jobsets
    after:
      process: operator
      verb: update
      resource: jobsets/status
      function: controllers.(*JobSetReconciler).updateJobSetStatus
      sets: terminalState=Failed
    for: 10s
    lag: 5s
manifests:
  - apiVersion: jobset.x-k8s.io/v1alpha2
    kind: JobSet
    metadata:
      name: train
    spec:
      failurePolicy:
        maxRestarts: 2
      replicatedJobs:
        - name: workers
          replicas: 2
          template:
            spec:
              backoffLimit: 0
              completions: 2
              parallelism: 2
              template:
                spec:
                  containers:
                    - image: crashing.squall.invalid/trainer
                      name: main
                  restartPolicy: Never
