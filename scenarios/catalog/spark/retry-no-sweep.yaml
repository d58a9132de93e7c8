apiVersion: squall/v1
kind: Scenario
name: retry-no-sweep
description: >-
  An application is deleted while its driver's create is parked. Its entry is never read again, and
  nothing removes it.
target: spark
defects: [retry-no-sweep]
finding:
  invariant: no-stale-entries
seed: 1
steps:
  - apply: SparkApplication/pi
    wait: 2s
  - delete: SparkApplication/pi
faults:
  - kind: throttle
    match: {process: operator, verb: create, resource: pods}
    retryAfter: 5s
    times: 1
manifests:
  - apiVersion: spark.apache.org/v1
    kind: SparkApplication
    metadata: {name: pi}
    spec:
      mainClass: org.apache.spark.examples.SparkPi
      runtimeVersions: {sparkVersion: 4.2.0}
