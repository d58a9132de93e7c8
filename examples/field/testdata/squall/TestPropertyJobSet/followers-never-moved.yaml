apiVersion: squall/v1
kind: Scenario
description: A leader pod crashes and its replacement lands in another zone. The followers are never moved there.
finding:
  invariant: reconciles-succeed
  message: 'the operator has failed 20 times in 37m28s to reconcile jobsets/zonal: follower topology "zone-c" != leader topology "zone-b"'
  cause: pod follower topology leader topology
  id: 4bd0228c
  runtime: stock
  known: true
seed: 1
steps:
  - apply: JobSet/zonal
    generated: true
faults:
  - kind: container-crash
manifests:
  - apiVersion: jobset.x-k8s.io/v1alpha2
    kind: JobSet
    metadata:
      annotations:
        alpha.jobset.sigs.k8s.io/exclusive-topology: topology.kubernetes.io/zone
      name: zonal
    spec:
      replicatedJobs:
        - name: slice
          template:
            spec:
              completions: 2
              parallelism: 2
              template:
                spec:
                  containers:
                    - image: trainer
                      name: main
                  restartPolicy: Never
