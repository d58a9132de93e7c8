apiVersion: squall/v1
kind: Scenario
name: retry-no-due-time
target: spark
defects: [retry-no-due-time]
finding:
  invariant: retry-after
seed: 1
steps:
  - apply: SparkApplication/pi
faults:
  - kind: throttle
    match: {verb: create, resource: services}
    retryAfter: 5s
    times: 1
manifests:
  - apiVersion: spark.apache.org/v1
    kind: SparkApplication
    metadata: {name: pi}
    spec:
      mainClass: org.apache.spark.examples.SparkPi
      runtimeVersions: {sparkVersion: 4.2.0}
