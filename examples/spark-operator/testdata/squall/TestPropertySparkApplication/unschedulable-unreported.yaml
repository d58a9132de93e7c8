apiVersion: squall/v1
kind: Scenario
description: The driver fits no node, and the application says only that it was submitted.
finding:
  invariant: child-failure-noticed
  message: pods/job-driver has been unschedulable for 11m0s, but it was not replaced and sparkapplications/job shows nothing of it
  runtime: exact
  known: true
seed: 1
steps:
  - {apply: SparkApplication/job}
faults:
  - {kind: unschedulable, match: {resource: pods, labels: {spark-role: driver}}, for: 15m}
manifests:
  - apiVersion: sparkoperator.k8s.io/v1beta2
    kind: SparkApplication
    metadata: {name: job}
    spec:
      type: Scala
      mode: cluster
      image: spark:4.0.4
      sparkVersion: 4.0.4
      mainClass: Main
      mainApplicationFile: local:///app.jar
      driver: {cores: 1, memory: 512m, serviceAccount: spark-operator-spark}
      executor: {instances: 1, cores: 1, memory: 512m}
