apiVersion: squall/v1
kind: Scenario
description: After a crash, the operator waits for the new driver to go.
finding:
  invariant: converges
  message: sparkapplications/job has status.applicationState.state PENDING_RERUN, against COMPLETED without the faults
  runtime: exact
  known: true
seed: 1
steps:
  - {apply: SparkApplication/job, wait: 20s}
  - {edit: SparkApplication/job, patch: {spec: {executor: {instances: 3}}}}
faults:
  - {kind: crash, match: {verb: create, resource: pods}, after: {process: user, verb: update}}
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
