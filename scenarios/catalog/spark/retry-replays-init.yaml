apiVersion: squall/v1
kind: Scenario
name: retry-replays-init
description: >-
  While the create of the driver's Service is parked, each event of the driver pod makes the
  operator repeat the reads of its start-up.
target: spark
defects: [retry-replays-init]
finding:
  invariant: parked-sends-nothing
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
