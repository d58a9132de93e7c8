apiVersion: squall/v1
kind: Scenario
target: lost-reply-as-failure
defects: [lost-reply-as-failure]
finding:
  invariant: same-outcome
  message: tasks/team-a/stream has status.phase Failed, against Running without the faults
  cause: tasks failed
  runtime: exact
seed: 26
steps:
  - apply: Task/team-a/stream
faults:
  - kind: reply-lost
    match:
      process: operator
      verb: create
      resource: pods
      labels:
        patterns.squall.test/owner: stream
    times: 1
manifests:
  - apiVersion: patterns.squall.test/v1
    kind: Task
    metadata:
      name: stream
      namespace: team-a
    spec:
      image: stream
