# Like stage.yaml, with an operator that lists in pages.
apiVersion: squall/v1
kind: Scenario
target: relist-storm
seed: 1
manifests:
  - apiVersion: patterns.squall.test/v1
    kind: Cluster
    metadata: {name: small}
    spec: {replicas: 3}
faults:
- {kind: watch-expiry, delay: 10s}
