apiVersion: squall/v1
kind: Scenario
name: retry-ignores-hint
description: >-
  The server asks for ten seconds, and the operator sends the driver's create again after its own
  back-off of one.
target: spark
defects: [retry-ignores-hint]
finding:
  invariant: retry-after
seed: 1
steps:
  - apply: SparkApplication/pi
faults:
  - kind: throttle
    match: {process: operator, verb: create, resource: pods}
    retryAfter: 10s
    times: 1
manifests:
  - apiVersion: spark.apache.org/v1
    kind: SparkApplication
    metadata: {name: pi}
    spec:
      mainClass: org.apache.spark.examples.SparkPi
      runtimeVersions: {sparkVersion: 4.2.0}
