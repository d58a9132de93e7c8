apiVersion: squall/v1
kind: Scenario
name: decommission-ignored
description: >-
  An executor's pod is deleted while tasks are queued. New tasks go on landing on it after its
  notice.
target: spark
defects: [decommission-ignored]
finding:
  invariant: no-task-after-notice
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
