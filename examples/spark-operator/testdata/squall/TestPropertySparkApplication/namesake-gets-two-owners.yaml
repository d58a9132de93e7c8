apiVersion: squall/v1
kind: Scenario
description: The webhook's cache still has a deleted application, so its namesake's driver gets two controllers and is refused.
finding:
  invariant: same-outcome
  message: sparkapplications/server has status.applicationState.state FAILED, against RUNNING without the faults
  runtime: exact
  known: true
seed: 1
steps:
  - {apply: SparkApplication/server, settle: true}
  - {delete: SparkApplication/server}
  - {apply: SparkApplication/server}
faults:
  - {kind: watch-lag, match: {process: webhook, resource: sparkapplications}, after: {process: user, verb: create}, nth: 2, lag: 5s, for: 10s}
manifests:
  - apiVersion: sparkoperator.k8s.io/v1beta2
    kind: SparkApplication
    metadata: {name: server}
    spec:
      type: Scala
      mode: cluster
      image: spark:4.0.4
      sparkVersion: 4.0.4
      mainClass: org.apache.spark.sql.hive.thriftserver.HiveThriftServer2
      mainApplicationFile: local:///app.jar
      driver: {cores: 1, memory: 512m, serviceAccount: spark-operator-spark}
      executor: {instances: 2, cores: 1, memory: 512m}
