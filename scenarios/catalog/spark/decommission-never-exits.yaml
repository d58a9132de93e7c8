apiVersion: squall/v1
kind: Scenario
name: decommission-never-exits
description: >-
  An executor's pod is deleted. It finishes its task, and then idles until its grace period ends and
  it is killed.
target: spark
defects: [decommission-never-exits]
finding:
  invariant: drained-executor-exits
seed: 1
steps:
  - apply: SparkApplication/pi
faults:
  - kind: pod-churn
    match: {resource: pods, labels: {spark-role: executor}}
    delay: 15s
    times: 1
manifests:
  - apiVersion: spark.apache.org/v1
    kind: SparkApplication
    metadata: {name: pi}
    spec:
      mainClass: org.apache.spark.examples.SparkPi
      runtimeVersions: {sparkVersion: 4.2.0}
      sparkConf:
        spark.decommission.enabled: "true"
        spark.model.tasks: "12"
