apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: manager-role
rules:
  - apiGroups: [shop.example.com]
    resources: [widgets]
    verbs: [list, watch]
  - apiGroups: [shop.example.com]
    resources: [widgets/status]
    verbs: [update]
  - apiGroups: [apps]
    resources: [deployments]
    verbs: [list, watch, create, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: manager-rolebinding
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: manager-role}
subjects:
  - {kind: ServiceAccount, name: controller-manager, namespace: system}
