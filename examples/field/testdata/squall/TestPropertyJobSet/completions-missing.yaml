apiVersion: squall/v1
kind: Scenario
description: A Job template has parallelism and no completions. The webhook makes it Indexed, and each create is refused.
finding:
  invariant: writes-are-valid
  message: 'the server refused create jobs/staged-setup-0 as invalid 19 times: Job.batch "staged-setup-0" is invalid: spec.completions: Required value: when completion mode is Indexed'
  cause: controllers.(*JobSetReconciler).createJobs create jobs
  id: c1edf628
  runtime: stock
  known: true
seed: 1
steps:
  - apply: JobSet/staged
    generated: true
manifests:
  - apiVersion: jobset.x-k8s.io/v1alpha2
    kind: JobSet
    metadata:
      name: staged
    spec:
      replicatedJobs:
        - name: setup
          template:
            spec:
              parallelism: 3
              template:
                spec:
                  containers:
                    - image: setup
                      name: main
