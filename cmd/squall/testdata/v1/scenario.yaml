apiVersion: squall/v1
kind: Scenario
name: every-key
description: |-
  Uses every key.
  It is read, and not played.
target: spark
defects: [retry-no-sweep, idle-at-limit]
finding:
  invariant: converges
  message: 'it said: no'
  cause: pkg/file.go:88
  runtime: exact
  known: true
seed: 18446744073709551615
steps:
  - apply: ConfigMap/team/a
    wait: 1.5s
  - edit: ConfigMap/a
    patch:
      data:
        colour: null
        size: "2"
    settle: true
  - churn: ConfigMap/a
    times: 2
    lifetime: 1m0s
  - do: rotate
    args:
      key: "yes"
  - delete: ConfigMap/a
faults:
  - kind: server-error
    match:
      process: operator*
      verb: update
      resource: pods/status
      namespace: team
      name: web-*
      labels:
        app: web
    after:
      verb: create
      resource: pods
    nth: 2
    delay: 3s
    for: 1h0m0s
    times: 4
    skip: 5
    retryAfter: 6s
    hint: body
    code: 503
  - kind: latency
    lag: 7s
  - kind: preemption
    notice: 8s
    down: 9s
  - kind: container-exit
    runs: 10s
  - kind: clock-skew
    offset: -11s
  - kind: crash
    match:
      verb: write
    before: true
  - kind: eviction
    every: 12s
manifests:
  - apiVersion: v1
    data:
      colour: "on"
      script: |
        one
        	two
    kind: ConfigMap
    metadata:
      name: a
      namespace: team
