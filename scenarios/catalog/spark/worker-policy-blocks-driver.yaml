apiVersion: squall/v1
kind: Scenario
name: worker-policy-blocks-driver
description: >-
  An attached application returns results above 1 MB, which its driver must fetch from a worker. The
  workers' NetworkPolicy drops those connections, and the job aborts while the cluster looks
  healthy.
target: spark
defects: [worker-policy-blocks-driver]
finding:
  invariant: reachable
seed: 1
steps:
  - apply: SparkCluster/shared
    wait: 10s
  - apply: SparkApplication/pi
    wait: 40m
manifests:
  - apiVersion: spark.apache.org/v1
    kind: SparkCluster
    metadata: {name: shared}
    spec:
      runtimeVersions: {sparkVersion: 4.2.0}
      clusterTolerations:
        instanceConfig: {initWorkers: 1, minWorkers: 1, maxWorkers: 1}
  - apiVersion: spark.apache.org/v1
    kind: SparkApplication
    metadata: {name: pi}
    spec:
      mainClass: org.apache.spark.examples.SparkPi
      runtimeVersions: {sparkVersion: 4.2.0}
      sparkConf:
        spark.master: spark://shared-master-svc:7077
        spark.model.tasks: "1"
        spark.model.resultSize: 2m
