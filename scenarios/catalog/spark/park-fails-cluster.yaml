apiVersion: squall/v1
kind: Scenario
name: park-fails-cluster
description: >-
  One 429 with a long hint parks the create of a queued cluster's Workload, and the cluster fails
  for good.
target: spark
defects: [park-fails-cluster]
finding:
  invariant: create-gets-attempts
seed: 1
steps:
  - apply: SparkCluster/shared
faults:
  - kind: throttle
    match: {process: operator, verb: create, resource: workloads}
    retryAfter: 5s
    times: 1
manifests:
  - apiVersion: spark.apache.org/v1
    kind: SparkCluster
    metadata:
      name: shared
      labels: {kueue.x-k8s.io/queue-name: batch}
    spec:
      runtimeVersions: {sparkVersion: 4.2.0}
      clusterTolerations:
        instanceConfig: {initWorkers: 1, minWorkers: 1, maxWorkers: 1}
