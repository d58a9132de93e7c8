apiVersion: apps/v1
kind: Deployment
metadata: {name: manager}
spec:
  selector: {matchLabels: {app: keeper}}
  template:
    metadata: {labels: {app: keeper}}
    spec:
      serviceAccountName: manager
      containers:
        - {name: proxy, image: proxy, args: [--not-the-operators]}
        - name: manager
          image: keeper
          args: [--leader-elect, --greeting=/etc/keeper/greeting, --home=$(POD_NAMESPACE)]
          env:
            - {name: POD_NAMESPACE, valueFrom: {fieldRef: {fieldPath: metadata.namespace}}}
            - {name: KEEPER_IMAGE, value: "idle:1"}
          volumeMounts:
            - {name: settings, mountPath: /etc/keeper}
            - {name: certificate, mountPath: /etc/certificate}
      volumes:
        - {name: settings, configMap: {name: settings}}
        - {name: certificate, secret: {secretName: serving-certificate}}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: manager}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: manager}
rules:
  - {apiGroups: [""], resources: [configmaps], verbs: [list, watch]}
  - {apiGroups: [""], resources: [pods], verbs: [create, delete, list, patch, watch]}
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create, get, update]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: manager}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: manager}
subjects: [{kind: ServiceAccount, name: manager}]
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata: {name: metrics}
