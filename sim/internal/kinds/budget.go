package kinds

import (
	"fmt"

	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/intstr"
)

var budgetRules = rules[*policyv1.PodDisruptionBudget]{
	validate: func(c *checker, budget *policyv1.PodDisruptionBudget) {
		spec := &budget.Spec
		if spec.MinAvailable != nil && spec.MaxUnavailable != nil {
			c.invalid(specPath, shownBudget{spec.MinAvailable, spec.Selector, spec.MaxUnavailable, spec.UnhealthyPodEvictionPolicy}, "minAvailable and maxUnavailable cannot be both set")
		}
		c.countOrPercent(specPath.Child("minAvailable"), spec.MinAvailable)
		c.atMostWhole(specPath.Child("minAvailable"), spec.MinAvailable)
		c.countOrPercent(specPath.Child("maxUnavailable"), spec.MaxUnavailable)
		c.atMostWhole(specPath.Child("maxUnavailable"), spec.MaxUnavailable)
		c.selector(selectorPath, spec.Selector)
		optionalOneOf(c, specPath.Child("unhealthyPodEvictionPolicy"), spec.UnhealthyPodEvictionPolicy, policyv1.AlwaysAllow, policyv1.IfHealthyBudget)
	},
	validateStatus: func(c *checker, budget, _ *policyv1.PodDisruptionBudget) {
		s := &budget.Status
		c.add(metavalidation.ValidateConditions(s.Conditions, statusPath.Child("conditions"))...)
		c.counts(count{"disruptionsAllowed", s.DisruptionsAllowed}, count{"currentHealthy", s.CurrentHealthy},
			count{"desiredHealthy", s.DesiredHealthy}, count{"expectedPods", s.ExpectedPods})
	},
	columns: []column[*policyv1.PodDisruptionBudget]{
		{"Min Available", func(b *policyv1.PodDisruptionBudget) string { return boundCell(b.Spec.MinAvailable) }},
		{"Max Unavailable", func(b *policyv1.PodDisruptionBudget) string { return boundCell(b.Spec.MaxUnavailable) }},
		{"Allowed Disruptions", func(b *policyv1.PodDisruptionBudget) string { return fmt.Sprint(b.Status.DisruptionsAllowed) }},
	},
}

// shownBudget is a spec as the real server prints it, with Go's field names.
type shownBudget struct {
	MinAvailable               *intstr.IntOrString
	Selector                   *metav1.LabelSelector
	MaxUnavailable             *intstr.IntOrString
	UnhealthyPodEvictionPolicy *policyv1.UnhealthyPodEvictionPolicyType
}

func boundCell(bound *intstr.IntOrString) string {
	if bound == nil {
		return "N/A"
	}
	return bound.String()
}
