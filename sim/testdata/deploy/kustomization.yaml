namespace: keeper-system
namePrefix: keeper-
resources: [operator.yaml]
configMapGenerator:
  - name: settings
    literals: [greeting=hello]
