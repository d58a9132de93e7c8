apiVersion: squall/v1
kind: Scenario
name: retry-no-due-time
description: >-
  While the create of the driver's Service is parked, an event of the driver pod wakes the
  reconciler, which sends the create at once.
target: spark
defects: [retry-no-due-time]
finding:
  invariant: retry-after
seed: 1
steps:
  - apply: SparkApplication/pi
faults:
  - kind: throttle
    match: {process: operator, verb: create, resource: services}
    retryAfter: 5s
    times: 1
manifests:
  - apiVersion: spark.apache.org/v1
    kind: SparkApplication
    metadata: {name: pi}
    spec:
      mainClass: org.apache.spark.examples.SparkPi
      runtimeVersions: {sparkVersion: 4.2.0}
