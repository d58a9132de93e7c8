apiVersion: squall/v1
kind: Scenario
description: The write that records a rerun is throttled. The operator then waits for the new driver to go.
finding:
  invariant: converges
  message: 20m0s after healing, sparkapplications/server has status.applicationState.state PENDING_RERUN, against COMPLETED without the faults
  cause: sparkapplication.(*Reconciler).updateSparkApplicationStatus gives up on sparkapplications/status
  id: c50043aa
  runtime: exact
  known: true
seed: 1
steps:
  - apply: SparkApplication/server
  - edit: SparkApplication/server
    patch:
      spec:
        executor:
          instances: 1
faults:
  - kind: throttle
    match:
      process: operator
      verb: update
      resource: sparkapplications/status
      sets: applicationState.state=SUBMITTED
    times: 11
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
