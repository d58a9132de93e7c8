# With fault tolerance, KubeRay holds a deleted cluster until a Job has cleaned up Redis.
apiVersion: ray.io/v1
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
