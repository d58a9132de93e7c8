apiVersion: squall/v1
kind: Scenario
name: retry-key-no-owner
description: >-
  An application is deleted after its driver's create has been parked twice. Its namesake inherits
  the count, and fails on its first 429.
target: spark
defects: [retry-key-no-owner]
finding:
  invariant: create-gets-attempts
seed: 1
steps:
  - apply: SparkApplication/pi
    wait: 15s
  - delete: SparkApplication/pi
    wait: 1m
  - apply: SparkApplication/pi
faults:
  - kind: throttle
    match: {process: operator, verb: create, resource: pods}
    retryAfter: 10s
    times: 3
manifests:
  - apiVersion: spark.apache.org/v1
    kind: SparkApplication
    metadata: {name: pi}
    spec:
      mainClass: org.apache.spark.examples.SparkPi
      runtimeVersions: {sparkVersion: 4.2.0}
