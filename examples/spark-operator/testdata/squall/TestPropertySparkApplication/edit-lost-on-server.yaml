apiVersion: squall/v1
kind: Scenario
description: One 500 on the status write that follows an edit drops the edit. The server keeps its old executors.
finding:
  invariant: same-outcome
  message: sparkapplications/server has 3 live pods, against 2 without the faults
  cause: sparkapplication.(*EventFilter).Update gives up on sparkapplications/status
  id: a2e4bad1
  runtime: exact
  known: true
seed: 1
steps:
  - apply: SparkApplication/server
    settle: true
  - edit: SparkApplication/server
    patch:
      spec:
        executor:
          instances: 1
faults:
  - kind: server-error
    match:
      process: operator
      verb: update
      resource: sparkapplications/status
    at:
      process: operator
      verb: update
      resource: sparkapplications/status
      sets: applicationState.state=INVALIDATING
    for: 1s
manifests:
  - apiVersion: sparkoperator.k8s.io/v1beta2
    kind: SparkApplication
    metadata:
      name: server
    spec:
      executor:
        instances: 2
      image: spark:4.0.4
      mainApplicationFile: local:///app.jar
      mainClass: org.apache.spark.sql.hive.thriftserver.HiveThriftServer2
