apiVersion: squall/v1
kind: Scenario
description: The head's image cannot be pulled, and is corrected. The pod with the bad image is never replaced.
finding:
  invariant: fresh-start
  message: after the edit, rayclusters/durable has status.conditions[HeadPodReady].status False, against True when it is created so
  cause: rayclusters status.conditions[HeadPodReady].status
  id: dd9f5b36
  runtime: stock
  known: true
seed: 1
steps:
  - apply: RayCluster/durable
    generated: true
    settle: true
  - edit: RayCluster/durable
    patch:
      spec:
        headGroupSpec:
          template:
            spec:
              containers:
                - image: rayproject/ray:2.46.0
                  name: ray-head
manifests:
  - apiVersion: ray.io/v1
    kind: RayCluster
    metadata:
      name: durable
    spec:
      headGroupSpec:
        template:
          spec:
            containers:
              - image: unpullable.squall.invalid/rayproject/ray:2.46.0
                name: ray-head
