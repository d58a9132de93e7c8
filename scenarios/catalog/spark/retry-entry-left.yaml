apiVersion: squall/v1
kind: Scenario
name: retry-entry-left
description: >-
  A parked create comes due, and its first read is refused with 403. The create is over, but its
  entry stays in the tracker.
target: spark
defects: [retry-entry-left]
finding:
  invariant: tracker-entry-ends
seed: 1
steps:
  - apply: SparkApplication/pi
faults:
  - kind: throttle
    match: {process: operator, verb: create, resource: pods}
    retryAfter: 5s
    times: 1
  - kind: forbidden
    match: {process: operator, verb: get, resource: pods}
    delay: 2s
    times: 1
manifests:
  - apiVersion: spark.apache.org/v1
    kind: SparkApplication
    metadata: {name: pi}
    spec:
      mainClass: org.apache.spark.examples.SparkPi
      runtimeVersions: {sparkVersion: 4.2.0}
