apiVersion: squall/v1
kind: Scenario
name: pending-forever
description: >-
  Two executors cannot pull their image. They stay Pending, and the driver neither replaces them nor
  says what is wrong.
target: spark
defects: [pending-forever]
finding:
  invariant: executor-target
seed: 1
steps:
  - apply: SparkApplication/pi
faults:
  - kind: image-pull
    match: {resource: pods, labels: {spark-role: executor}}
    times: 2
    for: 5m
manifests:
  - apiVersion: spark.apache.org/v1
    kind: SparkApplication
    metadata: {name: pi}
    spec:
      mainClass: org.apache.spark.examples.SparkPi
      runtimeVersions: {sparkVersion: 4.2.0}
