apiVersion: squall/v1
kind: Scenario
description: Fault tolerance is turned off and the cluster is deleted. Nothing removes its finalizer.
finding:
  invariant: deletion-finishes
  message: rayclusters/durable is still held by the finalizer ray.io/gcs-ft-redis-cleanup-finalizer
  cause: ray.io/gcs-ft-redis-cleanup-finalizer
  runtime: stock
  known: true
seed: 13
steps:
  - apply: RayCluster/durable
    settle: true
  - edit: RayCluster/durable
    patch:
      spec:
        gcsFaultToleranceOptions: null
  - delete: RayCluster/durable
manifests:
  - apiVersion: ray.io/v1
    kind: RayCluster
    metadata:
      name: durable
    spec:
      rayVersion: 2.46.0
      gcsFaultToleranceOptions:
        redisAddress: redis:6379
      headGroupSpec:
        template:
          spec:
            containers:
              - name: ray-head
                image: rayproject/ray:2.46.0
      workerGroupSpecs:
        - groupName: workers
          replicas: 1
          minReplicas: 0
          maxReplicas: 4
          template:
            spec:
              containers:
                - name: ray-worker
                  image: rayproject/ray:2.46.0
