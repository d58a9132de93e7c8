apiVersion: squall/v1
kind: Scenario
name: init-error-as-phase
description: >-
  An injected init container fails on both executors. The driver looks for the phase Init:Error,
  which only kubectl prints, so the job still hangs.
target: spark
defects: [init-error-as-phase]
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
