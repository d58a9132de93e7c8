apiVersion: squall/v1
kind: Scenario
description: One 409 on the first status write submits the job again, which fails it.
finding:
  invariant: same-outcome
  message: sparkapplications/job has status.applicationState.state FAILED, against COMPLETED without the faults
  runtime: exact
  known: true
seed: 1
steps:
  - {apply: SparkApplication/job}
faults:
  - {kind: conflict, match: {resource: sparkapplications/status}, times: 1}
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
