apiVersion: squall/v1
kind: Scenario
description: The reply to the head pod's create is lost while the cache lags. A second head is made, and both stay.
finding:
  invariant: no-duplicates
  message: rayclusters/plain had 2 live pods of one role, against at most 1 without the faults
  cause: ray/raycluster_controller.go:1175
  runtime: stock
  known: true
seed: 1
steps:
  - apply: RayCluster/plain
faults:
  - kind: reply-lost
    match: {verb: create, resource: pods, labels: {ray.io/node-type: head}}
    times: 1
  - kind: watch-lag
    match: {resource: pods}
    lag: 2s
    for: 10s
manifests:
  - apiVersion: ray.io/v1
    kind: RayCluster
    metadata:
      name: plain
    spec:
      rayVersion: 2.46.0
      headGroupSpec:
        template:
          spec:
            containers:
              - name: ray-head
                image: rayproject/ray:2.46.0
      workerGroupSpecs:
        - groupName: workers
          replicas: 2
          minReplicas: 0
          maxReplicas: 4
          template:
            spec:
              containers:
                - name: ray-worker
                  image: rayproject/ray:2.46.0
