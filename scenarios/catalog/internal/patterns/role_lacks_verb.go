package patterns

import "fmt"

var roleLacksVerb = pattern{
	name:         "role-lacks-verb",
	summary:      "The operator's own role does not let it delete a child that has left the spec.",
	samples:      websites,
	faulty:       websiteOperator(func(*websiteReconciler) {}),
	correct:      websiteOperator(func(*websiteReconciler) {}),
	faultyRoles:  websiteRoles("get, list, watch, create, update, patch"),
	correctRoles: websiteRoles("get, list, watch, create, update, patch, delete"),
}

// account is the subject of a pattern's roles.
const account = "kube-system/operator"

// websiteRoles include reading ConfigMaps, since the operator cannot grant what it does not hold.
func websiteRoles(autoscalerVerbs string) string {
	return fmt.Sprintf(`
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: operator}
rules:
  - {apiGroups: [autoscaling], resources: [horizontalpodautoscalers], verbs: [%s]}
  - {apiGroups: [patterns.squall.test], resources: [websites], verbs: [get, list, watch]}
  - {apiGroups: [patterns.squall.test], resources: [websites/status], verbs: [update]}
  - {apiGroups: [apps], resources: [deployments], verbs: [list, watch, create, update]}
  - {apiGroups: [rbac.authorization.k8s.io], resources: [roles, rolebindings], verbs: [list, watch, create, update]}
  - {apiGroups: [""], resources: [serviceaccounts], verbs: [list, watch, create, update]}
  - {apiGroups: [""], resources: [configmaps], verbs: [get]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: operator}
roleRef: {kind: ClusterRole, name: operator}
subjects: [{kind: ServiceAccount, namespace: kube-system, name: operator}]
`, autoscalerVerbs)
}
