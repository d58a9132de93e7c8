apiVersion: squall/v1
kind: Scenario
name: watch-gone-as-finished
description: >-
  A job runs quietly for an hour. History is compacted, the client's connection drops, and its
  reconnect gets 410, which it takes for the end of the job.
target: spark
defects: [watch-gone-as-finished]
finding:
  invariant: client-waits
seed: 1
steps:
  - do: spark-submit
    args:
      name: report
      spark.master: local[1]
      spark.model.tasks: "1"
      spark.model.taskDuration: 70min
    wait: 75m
faults:
  - kind: watch-expiry
    match: {process: spark-submit-report, resource: pods}
    delay: 1h
    down: 1s
