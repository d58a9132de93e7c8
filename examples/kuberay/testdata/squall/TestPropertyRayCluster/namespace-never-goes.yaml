apiVersion: squall/v1
kind: Scenario
description: The namespace of a fault-tolerant cluster is deleted. Its cleanup Job can never be created.
finding:
  invariant: deletion-finishes
  message: rayclusters/team-a/durable is still held by the finalizer ray.io/gcs-ft-redis-cleanup-finalizer
  cause: ray.io/gcs-ft-redis-cleanup-finalizer
  runtime: stock
  known: true
seed: 32
steps:
  - apply: RayCluster/team-a/durable
    settle: true
faults:
  - kind: namespace-deletion
    match: {namespace: team-a}
    after: {process: operator, verb: create, resource: pods}
manifests:
  - apiVersion: ray.io/v1
    kind: RayCluster
    metadata:
      name: durable
      namespace: team-a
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
