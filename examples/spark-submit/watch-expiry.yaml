apiVersion: squall/v1
kind: Scenario
name: watch-expiry
description: >-
  SPARK-24266. A driver pod runs for 15 seconds, and midway the watch on it gets a 410 event.
  spark-submit 3.0.0 takes that for the end of the job; 3.0.3 watches again.
faults:
  - kind: container-exit
    match: {labels: {spark-role: driver}}
    runs: 15s
  - kind: watch-expiry
    match: {resource: pods}
    after: {verb: create, resource: pods, labels: {spark-role: driver}}
    delay: 7s
