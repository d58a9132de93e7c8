apiVersion: squall/v1
kind: Scenario
description: The head's serviceType is edited. Its Service keeps the old type.
finding:
  invariant: fresh-start
  message: after the edit, services/durable-head-svc has spec.type ClusterIP, against NodePort when it is created so
  cause: services spec.type
  id: e7385352
  runtime: exact
  known: true
seed: 1
steps:
  - apply: RayCluster/durable
    settle: true
  - edit: RayCluster/durable
    patch:
      spec:
        headGroupSpec:
          serviceType: NodePort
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
              - image: rayproject/ray:2.46.0
                name: ray-head
