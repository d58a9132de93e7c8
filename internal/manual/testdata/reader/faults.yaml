apiVersion: squall/v1
kind: Scenario
faults:
  - {kind: server-error, match: {verb: list}, times: 1}
