apiVersion: squall/v1
kind: Scenario
name: failed-pods-pile-up
description: >-
  Every executor's init container fails. The driver asks for more without end and deletes none, so
  the job neither runs nor ends.
target: spark
defects: [failed-pods-pile-up]
finding:
  invariant: failed-executors-go
seed: 1
steps:
  - apply: SparkApplication/pi
faults:
  - kind: init-crash
    match: {resource: pods, labels: {spark-role: executor}}
    for: 10m
manifests:
  - apiVersion: spark.apache.org/v1
    kind: SparkApplication
    metadata: {name: pi}
    spec:
      mainClass: org.apache.spark.examples.SparkPi
      runtimeVersions: {sparkVersion: 4.2.0}
      sparkConf:
        spark.kubernetes.executor.label.example.com/inject-init: "true"
        spark.kubernetes.executor.deleteOnTermination: "true"
