apiVersion: squall/v1
kind: Scenario
description: A group shrinks and grows again. The operator restarts on a list from between the two, and deletes a worker.
finding:
  invariant: no-stale-delete
  message: the operator deleted pods/durable-workers-worker-qt94z on a view of rayclusters/durable older than one it had already seen
  cause: ray.(*RayClusterReconciler).reconcilePods delete pods
  id: 7bbc97dc
  runtime: stock
  known: true
seed: 1
steps:
  - apply: RayCluster/durable
    settle: true
  - edit: RayCluster/durable
    patch:
      spec:
        workerGroupSpecs:
          - groupName: workers
            template:
              spec:
                containers:
                  - image: rayproject/ray:2.46.0
                    name: ray-worker
    wait: 1s
  - apply: RayCluster/durable
faults:
  - kind: stale-replica
    match:
      process: operator
    after:
      process: user
      verb: update
      resource: rayclusters
      name: durable
    for: 5s
  - kind: crash
    match:
      process: operator
    after:
      process: user
      verb: update
      resource: rayclusters
      name: durable
    delay: 3s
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
      rayVersion: 2.46.0
      workerGroupSpecs:
        - groupName: workers
          maxReplicas: 4
          minReplicas: 0
          replicas: 1
          template:
            spec:
              containers:
                - image: rayproject/ray:2.46.0
                  name: ray-worker
