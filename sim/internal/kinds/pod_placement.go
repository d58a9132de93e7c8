package kinds

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/squall/squall/sim/internal/podspec"
)

const (
	requiredTerms  = "requiredDuringSchedulingIgnoredDuringExecution"
	preferredTerms = "preferredDuringSchedulingIgnoredDuringExecution"
)

func (c *checker) toleration(at *field.Path, t *corev1.Toleration) {
	c.optionalFormat(at.Child("key"), t.Key, isQualifiedName)
	if t.Key == "" && t.Operator != corev1.TolerationOpExists {
		c.invalid(at.Child("operator"), t.Operator, "operator must be Exists when `key` is empty, which means \"match all values and all keys\"")
	}
	if t.TolerationSeconds != nil && t.Effect != corev1.TaintEffectNoExecute {
		c.invalid(at.Child("effect"), t.Effect, "effect must be 'NoExecute' when `tolerationSeconds` is set")
	}
	switch t.Operator {
	case corev1.TolerationOpEqual, "":
		if details := isLabelValue(t.Value); len(details) > 0 {
			c.invalid(at.Child("operator"), t.Value, strings.Join(details, ";"))
		}
	case corev1.TolerationOpExists:
		if t.Value != "" {
			c.invalid(at.Child("operator"), t.Value, "value must be empty when `operator` is 'Exists'")
		}
	default:
		oneOf(c, at.Child("operator"), t.Operator, corev1.TolerationOpEqual, corev1.TolerationOpExists)
	}
	if t.Effect != "" {
		oneOf(c, at.Child("effect"), t.Effect, corev1.TaintEffectNoSchedule, corev1.TaintEffectPreferNoSchedule, corev1.TaintEffectNoExecute)
	}
}

func (c *checker) weight(term *field.Path, weight int32) {
	if weight < 1 || weight > 100 {
		c.invalid(term.Child("weight"), weight, "must be in the range 1-100")
	}
}

func (c *checker) affinity(at *field.Path, affinity *corev1.Affinity) {
	node := valueOf(affinity.NodeAffinity)
	if selector := node.RequiredDuringSchedulingIgnoredDuringExecution; selector != nil {
		c.nodeSelector(at.Child("nodeAffinity", requiredTerms), selector)
	}
	for i, term := range node.PreferredDuringSchedulingIgnoredDuringExecution {
		termAt := at.Child("nodeAffinity", preferredTerms).Index(i)
		c.weight(termAt, term.Weight)
		c.nodeTerm(termAt.Child("preference"), term.Preference, func(string) []string { return nil })
	}
	terms := func(at *field.Path, rules corev1.PodAffinity) {
		for i, term := range rules.RequiredDuringSchedulingIgnoredDuringExecution {
			c.affinityTerm(at.Child(requiredTerms).Index(i), &term)
		}
		for i, term := range rules.PreferredDuringSchedulingIgnoredDuringExecution {
			c.weight(at.Child(preferredTerms).Index(i), term.Weight)
			c.affinityTerm(at.Child(preferredTerms).Index(i).Child("podAffinityTerm"), &term.PodAffinityTerm)
		}
	}
	terms(at.Child("podAffinity"), valueOf(affinity.PodAffinity))
	terms(at.Child("podAntiAffinity"), corev1.PodAffinity(valueOf(affinity.PodAntiAffinity)))
}

func (c *checker) nodeSelector(at *field.Path, selector *corev1.NodeSelector) {
	list := at.Child("nodeSelectorTerms")
	if len(selector.NodeSelectorTerms) == 0 {
		c.required(list, "must have at least one node selector term")
	}
	for i, term := range selector.NodeSelectorTerms {
		c.nodeTerm(list.Index(i), term, isLabelValue)
	}
}

func (c *checker) nodeTerm(termAt *field.Path, term corev1.NodeSelectorTerm, isValue func(string) []string) {
	for i, rule := range term.MatchExpressions {
		at := termAt.Child("matchExpressions").Index(i)
		switch rule.Operator {
		case corev1.NodeSelectorOpIn, corev1.NodeSelectorOpNotIn:
			if len(rule.Values) == 0 {
				c.required(at.Child("values"), "must be specified when `operator` is 'In' or 'NotIn'")
			}
		case corev1.NodeSelectorOpExists, corev1.NodeSelectorOpDoesNotExist:
			c.refuse(at, "may not be specified when `operator` is 'Exists' or 'DoesNotExist'", given{"values", len(rule.Values) > 0})
		case corev1.NodeSelectorOpGt, corev1.NodeSelectorOpLt:
			if len(rule.Values) != 1 {
				c.required(at.Child("values"), "must be specified single value when `operator` is 'Lt' or 'Gt'")
			}
		default:
			c.invalid(at.Child("operator"), rule.Operator, "not a valid selector operator")
		}
		c.format(at.Child("key"), rule.Key, isQualifiedName)
		c.formats(at.Child("values"), rule.Values, isValue)
	}
	for i, rule := range term.MatchFields {
		at := termAt.Child("matchFields").Index(i)
		if rule.Operator != corev1.NodeSelectorOpIn && rule.Operator != corev1.NodeSelectorOpNotIn {
			c.invalid(at.Child("operator"), rule.Operator, "not a valid selector operator")
		} else if len(rule.Values) != 1 {
			c.required(at.Child("values"), "must be only one value when `operator` is 'In' or 'NotIn' for node field selector")
		}
		if rule.Key == metav1.ObjectNameField {
			c.formats(at.Child("values"), rule.Values, isDNSSubdomain)
		} else {
			c.invalid(at.Child("key"), rule.Key, "not a valid field selector key")
		}
	}
}

func (c *checker) affinityTerm(at *field.Path, term *corev1.PodAffinityTerm) {
	c.selector(at.Child("labelSelector"), term.LabelSelector)
	c.selector(at.Child("namespaceSelector"), term.NamespaceSelector)
	for _, name := range term.Namespaces {
		c.format(at.Child("namespace"), name, isDNSLabel)
	}
	c.labelKeys(at, term.LabelSelector, term.MatchLabelKeys, term.MismatchLabelKeys)
	if term.TopologyKey == "" {
		c.required(at.Child("topologyKey"), "can not be empty")
	}
	c.format(at.Child("topologyKey"), term.TopologyKey, isQualifiedName)
}

// labelKeys checks the keys whose values a term takes from the pod's own labels.
func (c *checker) labelKeys(at *field.Path, selector *metav1.LabelSelector, match, mismatch []string) {
	if selector == nil {
		c.refuse(at, "must not be specified when labelSelector is not set", given{"matchLabelKeys", len(match) > 0}, given{"mismatchLabelKeys", len(mismatch) > 0})
	} else {
		c.formats(at.Child("matchLabelKeys"), match, isQualifiedName)
		c.formats(at.Child("mismatchLabelKeys"), mismatch, isQualifiedName)
		// One use of the key is the one that the server has added.
		used := sortedKeys(selector.MatchLabels)
		for _, rule := range selector.MatchExpressions {
			if i := slices.Index(match, rule.Key); seenBefore(&used, rule.Key) && i >= 0 {
				c.invalid(at.Index(i), rule.Key, "exists in both matchLabelKeys and labelSelector")
			}
		}
	}
	for i, key := range match {
		if slices.Contains(mismatch, key) {
			c.invalid(at.Child("matchLabelKeys").Index(i), key, "exists in both matchLabelKeys and mismatchLabelKeys")
		}
	}
}

func (c *checker) spreadConstraints(list *field.Path, constraints []corev1.TopologySpreadConstraint) {
	for i, rule := range constraints {
		at := list.Index(i)
		c.positive(at.Child("maxSkew"), rule.MaxSkew)
		if rule.TopologyKey == "" {
			c.required(at.Child("topologyKey"), "can not be empty")
		}
		oneOf(c, at.Child("whenUnsatisfiable"), rule.WhenUnsatisfiable, corev1.DoNotSchedule, corev1.ScheduleAnyway)
		if slices.ContainsFunc(constraints[i+1:], func(later corev1.TopologySpreadConstraint) bool {
			return later.TopologyKey == rule.TopologyKey && later.WhenUnsatisfiable == rule.WhenUnsatisfiable
		}) {
			c.duplicate(at.Child("{topologyKey, whenUnsatisfiable}"), fmt.Sprintf("{%v, %v}", rule.TopologyKey, rule.WhenUnsatisfiable))
		}
		if least := rule.MinDomains; least != nil {
			if c.positive(at.Child("minDomains"), *least); rule.WhenUnsatisfiable != corev1.DoNotSchedule {
				c.invalid(at.Child("minDomains"), *least, "can only use minDomains if whenUnsatisfiable=DoNotSchedule, not "+string(rule.WhenUnsatisfiable))
			}
		}
		optionalOneOf(c, at.Child("nodeAffinityPolicy"), rule.NodeAffinityPolicy, corev1.NodeInclusionPolicyHonor, corev1.NodeInclusionPolicyIgnore)
		optionalOneOf(c, at.Child("nodeTaintsPolicy"), rule.NodeTaintsPolicy, corev1.NodeInclusionPolicyHonor, corev1.NodeInclusionPolicyIgnore)
		c.labelKeys(at, rule.LabelSelector, rule.MatchLabelKeys, nil)
		c.selector(at.Child("labelSelector"), rule.LabelSelector)
	}
}

// resolveLabelKeys adds a new pod's own values for such keys to its selectors.
func resolveLabelKeys(pod *corev1.Pod) {
	resolve := func(selector *metav1.LabelSelector, operator metav1.LabelSelectorOperator, keys []string) {
		for _, key := range keys {
			if value, ok := pod.Labels[key]; ok && selector != nil {
				selector.MatchExpressions = append(selector.MatchExpressions, metav1.LabelSelectorRequirement{Key: key, Operator: operator, Values: []string{value}})
			}
		}
	}
	for _, term := range podspec.AffinityTerms(&pod.Spec) {
		resolve(term.LabelSelector, metav1.LabelSelectorOpIn, term.MatchLabelKeys)
		resolve(term.LabelSelector, metav1.LabelSelectorOpNotIn, term.MismatchLabelKeys)
	}
	for _, rule := range pod.Spec.TopologySpreadConstraints {
		resolve(rule.LabelSelector, metav1.LabelSelectorOpIn, rule.MatchLabelKeys)
	}
}

// onlyNarrowed checks a change to where a gated pod may run.
func (c *checker) onlyNarrowed(spec, was *corev1.PodSpec) {
	for key, value := range was.NodeSelector {
		if now, ok := spec.NodeSelector[key]; !ok || now != value {
			c.invalid(specPath.Child("nodeSelector"), spec.NodeSelector, "only additions to spec.nodeSelector are allowed (no mutations or deletions)")
			break
		}
	}
	termsOf := func(spec *corev1.PodSpec) []corev1.NodeSelectorTerm {
		return valueOf(valueOf(valueOf(spec.Affinity).NodeAffinity).RequiredDuringSchedulingIgnoredDuringExecution).NodeSelectorTerms
	}
	extends := func(rules, old []corev1.NodeSelectorRequirement) bool {
		return len(rules) >= len(old) && same(rules[:len(old)], old)
	}
	at, terms, old := specPath.Child("affinity", "nodeAffinity", requiredTerms, "nodeSelectorTerms"), termsOf(spec), termsOf(was)
	if len(old) > 0 && len(terms) != len(old) {
		c.invalid(at, terms, "no additions/deletions to non-empty NodeSelectorTerms list are allowed")
		return
	}
	for i, before := range old {
		// An empty term matches no node, so adding to it would widen.
		widened := len(before.MatchExpressions)+len(before.MatchFields) == 0 && !same(terms[i], before)
		if widened || !extends(terms[i].MatchExpressions, before.MatchExpressions) || !extends(terms[i].MatchFields, before.MatchFields) {
			c.invalid(at.Index(i), terms[i], "only additions are allowed (no mutations or deletions)")
		}
	}
}
