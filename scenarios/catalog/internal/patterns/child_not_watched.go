package patterns

import (
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

var childNotWatched = pattern{
	name:    "child-not-watched",
	summary: "A deleted Role is not restored, because nothing watches it.",
	samples: websites,
	faulty:  websiteOperator(func(r *websiteReconciler) { r.access = bindingsOnly }),
	correct: websiteOperator(func(r *websiteReconciler) { r.access = allAccessKinds }),
}

func bindingsOnly() []client.Object { return []client.Object{&rbacv1.RoleBinding{}} }

func allAccessKinds() []client.Object {
	return []client.Object{&corev1.ServiceAccount{}, &rbacv1.Role{}, &rbacv1.RoleBinding{}}
}
