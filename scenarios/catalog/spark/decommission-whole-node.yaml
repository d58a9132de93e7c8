apiVersion: squall/v1
kind: Scenario
name: decommission-whole-node
description: >-
  Two executors share a node, and the pod of one is deleted. The other is drained too.
target: spark
defects: [decommission-whole-node]
finding:
  invariant: only-signalled-drains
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
        spark.kubernetes.executor.node.selector.kubernetes.io/hostname: node-1
