package rbac

import rbacv1 "k8s.io/api/rbac/v1"

var (
	all    = []string{"*"}
	create = []string{"create"}
	authn  = []string{"authentication.k8s.io"}
	authz  = []string{"authorization.k8s.io"}
)

// Everything is what an administrator may do.
var Everything = []rbacv1.PolicyRule{{Verbs: all, APIGroups: all, Resources: all}, {Verbs: all, NonResourceURLs: all}}

// everyonesRules are bound to each user who has signed in.
var everyonesRules = []rbacv1.PolicyRule{
	{Verbs: create, APIGroups: authz, Resources: []string{"selfsubjectaccessreviews", "selfsubjectrulesreviews"}},
	{Verbs: create, APIGroups: authn, Resources: []string{"selfsubjectreviews"}},
	{Verbs: []string{"get"}, NonResourceURLs: []string{
		"/api", "/api/*", "/apis", "/apis/*", "/healthz", "/livez", "/openapi", "/openapi/*", "/readyz", "/version", "/version/",
	}},
}

// stockRoles come with a real cluster. Those with no rules here are not modelled.
var stockRoles = map[string][]rbacv1.PolicyRule{
	"ClusterRole cluster-admin": Everything,
	"ClusterRole system:auth-delegator": {
		{Verbs: create, APIGroups: authn, Resources: []string{"tokenreviews"}},
		{Verbs: create, APIGroups: authz, Resources: []string{"subjectaccessreviews"}},
	},
	"Role extension-apiserver-authentication-reader": {{
		Verbs: []string{"get", "list", "watch"}, APIGroups: []string{""}, Resources: []string{"configmaps"},
		ResourceNames: []string{"extension-apiserver-authentication"},
	}},
	"ClusterRole admin": nil, "ClusterRole edit": nil, "ClusterRole view": nil,
}
