apiVersion: squall/v1
kind: Scenario
faults:
  - {kind: throttle, match: {verb: create, resource: deployments}, retryAfter: 1s, times: 2}
  - {kind: request-lost, match: {verb: get, resource: deployments}, times: 1}
