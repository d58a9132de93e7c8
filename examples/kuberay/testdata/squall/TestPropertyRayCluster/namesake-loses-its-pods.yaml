apiVersion: squall/v1
kind: Scenario
description: The operator restarts against a lagging API server, sees a cluster that has gone, and deletes the pods of its namesake.
finding:
  invariant: no-stale-delete
  message: the operator deleted a head pod on a view of rayclusters/durable older than one it had already seen
  cause: ray/raycluster_controller.go:150
  runtime: stock
  known: true
seed: 241
steps:
  - apply: RayCluster/durable
faults:
  - kind: recreate
    match: {resource: rayclusters}
    delay: 15s
  - kind: stale-replica
    after: {process: user, verb: delete}
    for: 1m
  - kind: crash
    after: {process: user, verb: delete}
    delay: 40s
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
