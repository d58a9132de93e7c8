# Like stage.yaml, with an operator that calls an outside service.
apiVersion: squall/v1
kind: Scenario
target: outside-resource-duplicated
seed: 1
manifests:
  - apiVersion: patterns.squall.test/v1
    kind: Cluster
    metadata: {name: small}
    spec: {replicas: 1}
faults:
