apiVersion: squall/v1
kind: Scenario
name: abort-while-healthy
description: >-
  One executor works, and every other fails in its init container. At the failure limit the driver
  aborts a job that could have finished.
target: spark
defects: [abort-while-healthy]
finding:
  invariant: abort-below-minimum
seed: 1
steps:
  - apply: SparkApplication/pi
faults:
  - kind: init-crash
    match: {resource: pods, labels: {spark-role: executor}}
    skip: 1
    for: 2m
manifests:
  - apiVersion: spark.apache.org/v1
    kind: SparkApplication
    metadata: {name: pi}
    spec:
      mainClass: org.apache.spark.examples.SparkPi
      runtimeVersions: {sparkVersion: 4.2.0}
      sparkConf:
        spark.kubernetes.executor.label.example.com/inject-init: "true"
        spark.model.taskDuration: 30s
