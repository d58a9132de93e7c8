# Like stage.yaml, with an operator that makes an autoscaler.
apiVersion: squall/v1
kind: Scenario
target: fights-autoscaler
seed: 1
manifests:
  - apiVersion: patterns.squall.test/v1
    kind: Website
    metadata: {name: shop}
    spec: {autoscaling: {maxReplicas: 3}}
faults:
