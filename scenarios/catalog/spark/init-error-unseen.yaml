apiVersion: squall/v1
kind: Scenario
name: init-error-unseen
description: >-
  A webhook adds an init container to the executors, and it fails on the first two. Both keep their
  slots, and the job hangs with no executor.
target: spark
defects: [init-error-unseen]
finding:
  invariant: executor-target
seed: 1
steps:
  - apply: SparkApplication/pi
faults:
  - kind: init-crash
    match: {resource: pods, labels: {spark-role: executor}}
    times: 2
manifests:
  - apiVersion: spark.apache.org/v1
    kind: SparkApplication
    metadata: {name: pi}
    spec:
      mainClass: org.apache.spark.examples.SparkPi
      runtimeVersions: {sparkVersion: 4.2.0}
      sparkConf:
        spark.kubernetes.executor.label.example.com/inject-init: "true"
