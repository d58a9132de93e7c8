apiVersion: squall/v1
kind: Scenario
description: An edit that comes while the operator is down never takes effect.
finding:
  invariant: same-outcome
  message: sparkapplications/server has 3 live pods, against 2 without the faults
  runtime: exact
  known: true
seed: 1
steps:
  - {apply: SparkApplication/server, settle: true}
  - {edit: SparkApplication/server, patch: {spec: {executor: {instances: 1}}}}
faults:
  - {kind: crash, match: {process: operator}, after: {process: user, verb: update}, down: 40s}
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
