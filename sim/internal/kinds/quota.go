package kinds

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

var quotaRules = rules[*corev1.ResourceQuota]{
	defaults: func(q *corev1.ResourceQuota) { roundResources(q.Spec.Hard) },
	validate: validateQuota,
	validateUpdate: func(c *checker, q, old *corev1.ResourceQuota) {
		if validateQuota(c, q); !sets.New(q.Spec.Scopes...).Equal(sets.New(old.Spec.Scopes...)) {
			c.invalid(specPath.Child("scopes"), q.Spec.Scopes, "field is immutable")
		}
	},
}

func validateQuota(c *checker, quota *corev1.ResourceQuota) {
	spec := &quota.Spec
	for _, name := range sortedKeys(spec.Hard) {
		at := specPath.Child("hard").Key(string(name))
		if c.resourceName(at, name); !strings.Contains(string(name), "/") && (!isStandardResource(name) || name == corev1.ResourceStorage) {
			c.invalid(at, name, "must be a standard resource for quota")
		}
		c.resourceAmount(at, name, spec.Hard[name])
	}
	c.quotaScopes(specPath.Child("scopes"), specPath.Child("scopes"), spec.Scopes, spec.Hard)
	at := specPath.Child("scopeSelector", "matchExpressions")
	var scopes []corev1.ResourceQuotaScope
	for _, rule := range valueOf(spec.ScopeSelector).MatchExpressions {
		scopes = append(scopes, rule.ScopeName)
		if slices.Contains(plainScopes, rule.ScopeName) && rule.Operator != corev1.ScopeSelectorOpExists {
			c.invalid(at.Child("operator"), rule.Operator, "must be 'Exist' when scope is any of ResourceQuotaScopeTerminating, ResourceQuotaScopeNotTerminating, "+
				"ResourceQuotaScopeBestEffort, ResourceQuotaScopeNotBestEffort or ResourceQuotaScopeCrossNamespacePodAffinity")
		}
		switch rule.Operator {
		case corev1.ScopeSelectorOpIn, corev1.ScopeSelectorOpNotIn:
			c.needs(at, given{"values", len(rule.Values) > 0})
		case corev1.ScopeSelectorOpExists, corev1.ScopeSelectorOpDoesNotExist:
			if len(rule.Values) > 0 {
				c.invalid(at.Child("values"), rule.Values, "must be no value when `operator` is 'Exist' or 'DoesNotExist' for scope selector")
			}
		default:
			c.invalid(at.Child("operator"), rule.Operator, "not a valid selector operator")
		}
	}
	c.quotaScopes(at, at.Child("scopeName"), scopes, spec.Hard)
}

// plainScopes take no values. The first four are two pairs of opposites.
var plainScopes = []corev1.ResourceQuotaScope{
	corev1.ResourceQuotaScopeBestEffort, corev1.ResourceQuotaScopeNotBestEffort, corev1.ResourceQuotaScopeTerminating, corev1.ResourceQuotaScopeNotTerminating,
	corev1.ResourceQuotaScopeCrossNamespacePodAffinity,
}

func (c *checker) quotaScopes(at, nameAt *field.Path, scopes []corev1.ResourceQuotaScope, hard corev1.ResourceList) {
	for _, scope := range scopes {
		limitable := "pods cpu memory limits.cpu limits.memory requests.cpu requests.memory"
		switch {
		case scope == corev1.ResourceQuotaScopeBestEffort:
			limitable = "pods"
		case scope == corev1.ResourceQuotaScopeVolumeAttributesClass:
			limitable = "persistentvolumeclaims requests.storage"
		case scope != corev1.ResourceQuotaScopePriorityClass && !slices.Contains(plainScopes, scope):
			c.invalid(nameAt, scope, "unsupported scope")
			continue
		}
		if slices.ContainsFunc(sortedKeys(hard), func(name corev1.ResourceName) bool { return isStandardResource(name) && outside(limitable, name) }) {
			c.invalid(at, scopes, "unsupported scope applied to resource")
		}
	}
	for pair := range slices.Chunk(plainScopes[:4], 2) {
		if slices.Contains(scopes, pair[0]) && slices.Contains(scopes, pair[1]) {
			c.invalid(at, scopes, "conflicting scopes")
		}
	}
}
