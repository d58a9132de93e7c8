apiVersion: squall/v1
kind: Scenario
faults:
  - {kind: server-error, match: {verb: create, resource: deployments}, times: 1}
manifests:
  - apiVersion: shop.example.com/v1
    kind: Widget
    metadata: {name: web}
    spec: {image: web, replicas: 1}
