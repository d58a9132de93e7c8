apiVersion: squall/v1
kind: Scenario
description: One 500 on the status write that follows an edit drops the edit, and the end of the job with it.
finding:
  invariant: converges
  message: sparkapplications/job has status.applicationState.state RUNNING, against COMPLETED without the faults
  runtime: exact
  known: true
seed: 1
steps:
  - {apply: SparkApplication/job, wait: 20s}
  - {edit: SparkApplication/job, patch: {spec: {executor: {instances: 3}}}}
faults:
  - {kind: server-error, match: {resource: sparkapplications/status}, after: {process: user, verb: update}, times: 1}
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
