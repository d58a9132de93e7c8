apiVersion: squall/v1
kind: Scenario
finding:
  invariant: restart-changes-nothing
  message: after 21m30s at rest, a restart made the operator change spec.ports[web].targetPort of services/alertmanager-operated from squall-drift to web
  cause: services spec.ports[*].targetPort
  id: 70d256c9
  runtime: stock
seed: 1
steps:
  - apply: Alertmanager/main
faults:
  - kind: child-edit
    match:
      resource: services
      name: alertmanager-operated
manifests:
  - apiVersion: monitoring.coreos.com/v1
    kind: Alertmanager
    metadata:
      name: main
    spec:
      replicas: 2
