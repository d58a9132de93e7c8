package kinds

import (
	admissionv1 "k8s.io/api/admissionregistration/v1"
	certificatesv1 "k8s.io/api/certificates/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

var roleRules = rules[*rbacv1.Role]{
	validate: func(c *checker, role *rbacv1.Role) { c.policyRules(role.Rules, true) },
}

var clusterRoleRules = rules[*rbacv1.ClusterRole]{
	validate: func(c *checker, role *rbacv1.ClusterRole) {
		c.policyRules(role.Rules, false)
		if role.AggregationRule == nil {
			return
		}
		list, selectors := field.NewPath("aggregationRule", "clusterRoleSelectors"), role.AggregationRule.ClusterRoleSelectors
		if len(selectors) == 0 {
			c.required(list, "at least one clusterRoleSelector required if aggregationRule is non-nil")
		}
		for i := range selectors {
			c.selector(list.Index(i), &selectors[i])
			if _, err := metav1.LabelSelectorAsSelector(&selectors[i]); err != nil {
				c.invalid(list.Index(i), nil, "invalid label selector.")
			}
		}
	},
}

var roleBindingRules = rules[*rbacv1.RoleBinding]{
	defaults: func(b *rbacv1.RoleBinding) { defaultBinding(&b.RoleRef, b.Subjects) },
	validate: validateRoleBinding,
	validateUpdate: func(c *checker, b, old *rbacv1.RoleBinding) {
		validateRoleBinding(c, b)
		c.sameRole(b.RoleRef, old.RoleRef)
	},
}

var clusterRoleBindingRules = rules[*rbacv1.ClusterRoleBinding]{
	defaults: func(b *rbacv1.ClusterRoleBinding) { defaultBinding(&b.RoleRef, b.Subjects) },
	validate: validateClusterRoleBinding,
	validateUpdate: func(c *checker, b, old *rbacv1.ClusterRoleBinding) {
		validateClusterRoleBinding(c, b)
		c.sameRole(b.RoleRef, old.RoleRef)
	},
}

var roleRefPath = field.NewPath("roleRef")

func (c *checker) policyRules(rules []rbacv1.PolicyRule, namespaced bool) {
	for i, rule := range rules {
		at := field.NewPath("rules").Index(i)
		if len(rule.Verbs) == 0 {
			c.required(at.Child("verbs"), "verbs must contain at least one value")
		}
		if urls := rule.NonResourceURLs; len(urls) > 0 {
			if namespaced {
				c.invalid(at.Child("nonResourceURLs"), urls, "namespaced rules cannot apply to non-resource URLs")
			}
			if len(rule.APIGroups)+len(rule.Resources)+len(rule.ResourceNames) > 0 {
				c.invalid(at.Child("nonResourceURLs"), urls, "rules cannot apply to both regular resources and non-resource URLs")
			}
			continue
		}
		if len(rule.APIGroups) == 0 {
			c.required(at.Child("apiGroups"), "resource rules must supply at least one api group")
		}
		if len(rule.Resources) == 0 {
			c.required(at.Child("resources"), "resource rules must supply at least one resource")
		}
	}
}

func defaultBinding(role *rbacv1.RoleRef, subjects []rbacv1.Subject) {
	orDefault(&role.APIGroup, rbacv1.GroupName)
	for i := range subjects {
		if subject := &subjects[i]; subject.Kind == rbacv1.UserKind || subject.Kind == rbacv1.GroupKind {
			orDefault(&subject.APIGroup, rbacv1.GroupName)
		}
	}
}

func validateRoleBinding(c *checker, b *rbacv1.RoleBinding) {
	c.roleRef(b.RoleRef, "Role", "ClusterRole")
	c.subjects(b.Subjects, false)
}

func validateClusterRoleBinding(c *checker, b *rbacv1.ClusterRoleBinding) {
	c.roleRef(b.RoleRef, "ClusterRole")
	c.subjects(b.Subjects, true)
}

func (c *checker) roleRef(role rbacv1.RoleRef, kinds ...string) {
	oneOf(c, roleRefPath.Child("apiGroup"), role.APIGroup, rbacv1.GroupName)
	oneOf(c, roleRefPath.Child("kind"), role.Kind, kinds...)
	c.requiredFormat(roleRefPath.Child("name"), role.Name, isPathSegment)
}

func (c *checker) subjects(subjects []rbacv1.Subject, needNamespace bool) {
	for i, subject := range subjects {
		at := field.NewPath("subjects").Index(i)
		c.present(at.Child("name"), subject.Name)
		switch subject.Kind {
		case rbacv1.ServiceAccountKind:
			c.optionalFormat(at.Child("name"), subject.Name, isDNSSubdomain)
			oneOf(c, at.Child("apiGroup"), subject.APIGroup, "")
			if needNamespace {
				c.present(at.Child("namespace"), subject.Namespace)
			}
		case rbacv1.UserKind, rbacv1.GroupKind:
			oneOf(c, at.Child("apiGroup"), subject.APIGroup, rbacv1.GroupName)
		default:
			oneOf(c, at.Child("kind"), subject.Kind, rbacv1.ServiceAccountKind, rbacv1.UserKind, rbacv1.GroupKind)
		}
	}
}

func (c *checker) sameRole(role, old rbacv1.RoleRef) {
	// The real server prints the reference with Go's field names.
	type shown struct{ APIGroup, Kind, Name string }
	if role != old {
		c.invalid(roleRefPath, shown(role), "cannot change roleRef")
	}
}

var signingRequestRules = rules[*certificatesv1.CertificateSigningRequest]{
	fields: map[string]func(*certificatesv1.CertificateSigningRequest) string{
		"spec.signerName": func(r *certificatesv1.CertificateSigningRequest) string { return r.Spec.SignerName },
	},
}

var validatingWebhookRules = rules[*admissionv1.ValidatingWebhookConfiguration]{
	validate: validateValidatingWebhooks,
	defaults: func(configuration *admissionv1.ValidatingWebhookConfiguration) {
		for i := range configuration.Webhooks {
			hook := &configuration.Webhooks[i]
			orPoint(&hook.FailurePolicy, admissionv1.Fail)
			orPoint(&hook.MatchPolicy, admissionv1.Equivalent)
			orEmpty(&hook.NamespaceSelector)
			orEmpty(&hook.ObjectSelector)
			orPoint(&hook.TimeoutSeconds, 10)
			defaultWebhookTarget(hook.ClientConfig.Service, hook.Rules)
		}
	},
}

var mutatingWebhookRules = rules[*admissionv1.MutatingWebhookConfiguration]{
	validate: validateMutatingWebhooks,
	defaults: func(configuration *admissionv1.MutatingWebhookConfiguration) {
		for i := range configuration.Webhooks {
			hook := &configuration.Webhooks[i]
			orPoint(&hook.ReinvocationPolicy, admissionv1.NeverReinvocationPolicy)
			orPoint(&hook.TimeoutSeconds, 10)
			orPoint(&hook.FailurePolicy, admissionv1.Fail)
			orPoint(&hook.MatchPolicy, admissionv1.Equivalent)
			orEmpty(&hook.NamespaceSelector)
			orEmpty(&hook.ObjectSelector)
			defaultWebhookTarget(hook.ClientConfig.Service, hook.Rules)
		}
	},
}

func defaultWebhookTarget(service *admissionv1.ServiceReference, rules []admissionv1.RuleWithOperations) {
	if service != nil {
		orPoint(&service.Port, 443)
	}
	for i := range rules {
		orPoint(&rules[i].Scope, admissionv1.AllScopes)
	}
}

var admissionPolicyRules = rules[*admissionv1.ValidatingAdmissionPolicy]{
	defaults: func(policy *admissionv1.ValidatingAdmissionPolicy) {
		orPoint(&policy.Spec.FailurePolicy, admissionv1.Fail)
		defaultMatch(policy.Spec.MatchConstraints)
	},
}

var admissionBindingRules = rules[*admissionv1.ValidatingAdmissionPolicyBinding]{
	defaults: func(binding *admissionv1.ValidatingAdmissionPolicyBinding) { defaultMatch(binding.Spec.MatchResources) },
}

func defaultMatch(match *admissionv1.MatchResources) {
	if match == nil {
		return
	}
	orPoint(&match.MatchPolicy, admissionv1.Equivalent)
	orEmpty(&match.NamespaceSelector)
	orEmpty(&match.ObjectSelector)
	for _, rules := range [][]admissionv1.NamedRuleWithOperations{match.ResourceRules, match.ExcludeResourceRules} {
		for i := range rules {
			orPoint(&rules[i].Scope, admissionv1.AllScopes)
		}
	}
}
