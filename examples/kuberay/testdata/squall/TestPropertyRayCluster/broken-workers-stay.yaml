apiVersion: squall/v1
kind: Scenario
description: The workers' image cannot be pulled, and is corrected. The pods with the bad image are never replaced.
finding:
  invariant: fresh-start
  message: after the edit, rayclusters/plain has status.state unset, against ready when it is created so
  cause: rayclusters status.state
  id: b367d306
  runtime: stock
  known: true
seed: 1
steps:
  - apply: RayCluster/plain
    generated: true
    settle: true
  - edit: RayCluster/plain
    patch:
      spec:
        workerGroupSpecs:
          - groupName: workers
            replicas: 2
            template:
              spec:
                containers:
                  - image: rayproject/ray:2.46.0
                    name: ray-worker
manifests:
  - apiVersion: ray.io/v1
    kind: RayCluster
    metadata:
      name: plain
    spec:
      headGroupSpec:
        template:
          spec:
            containers:
              - image: rayproject/ray:2.46.0
                name: ray-head
      workerGroupSpecs:
        - groupName: workers
          replicas: 2
          template:
            spec:
              containers:
                - image: unpullable.squall.invalid/rayproject/ray:2.46.0
                  name: ray-worker
