apiVersion: squall/v1
kind: Scenario
name: blocks-not-migrated
description: >-
  An executor that holds blocks is given notice. It has a peer and time to spare, but exits with
  them, and they are computed again.
target: spark
defects: [blocks-not-migrated]
finding:
  invariant: blocks-migrate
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
        spark.storage.decommission.enabled: "true"
