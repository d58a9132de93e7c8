apiVersion: squall/v1
kind: Scenario
name: idle-at-limit
description: >-
  Every executor's init container fails. At the failure limit the driver stops asking, and sits with
  no executor and no explanation.
target: spark
defects: [idle-at-limit]
finding:
  invariant: executor-target
seed: 1
steps:
  - apply: SparkApplication/pi
faults:
  - kind: init-crash
    match: {resource: pods, labels: {spark-role: executor}}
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
