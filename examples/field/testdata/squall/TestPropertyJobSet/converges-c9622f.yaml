apiVersion: squall/v1
kind: Scenario
finding:
  invariant: converges
  message: 20m0s after healing, jobsets/train has status.conditions[Failed].status unset, against True without the faults
  cause: jobsets status.conditions[Failed].status
  id: b6e8d792
  runtime: stock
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
