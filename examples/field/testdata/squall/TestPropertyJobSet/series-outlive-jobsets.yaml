apiVersion: squall/v1
kind: Scenario
description: JobSets complete and are deleted. Each leaves a series of jobset_completed_total behind.
finding:
  invariant: bounded-growth
  message: the number of series of jobset_completed_total grew from 0 to 3 while 3 objects were created and deleted, and stayed at 3
  cause: jobset_completed_total
  runtime: stock
  known: true
seed: 7
steps:
  - churn: JobSet/zonal
    times: 1
    lifetime: 30s
manifests:
  - apiVersion: jobset.x-k8s.io/v1alpha2
    kind: JobSet
    metadata:
      annotations:
        alpha.jobset.sigs.k8s.io/exclusive-topology: topology.kubernetes.io/zone
      name: zonal
    spec:
      failurePolicy:
        maxRestarts: 1
      replicatedJobs:
        - name: slice
          replicas: 2
          template:
            spec:
              backoffLimit: 0
              completions: 2
              parallelism: 2
              template:
                spec:
                  containers:
                    - image: trainer
                      name: main
                  restartPolicy: Never
