package cluster

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"
)

// neighbourRule is a constraint on a node that depends on where other pods run.
type neighbourRule struct {
	objection string
	allows    func(*corev1.Node) bool
}

func affinityTerms(pod *corev1.Pod) []corev1.PodAffinityTerm {
	if a := pod.Spec.Affinity; a != nil && a.PodAffinity != nil {
		return a.PodAffinity.RequiredDuringSchedulingIgnoredDuringExecution
	}
	return nil
}

func antiAffinityTerms(pod *corev1.Pod) []corev1.PodAffinityTerm {
	if a := pod.Spec.Affinity; a != nil && a.PodAntiAffinity != nil {
		return a.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution
	}
	return nil
}

func (p *placement) affinityRules() []neighbourRule {
	var rules []neighbourRule
	for _, term := range affinityTerms(p.pod) {
		domains := p.countByDomain(term.TopologyKey, p.neighbours(term))
		// The first pod of a group that wants to be together may go anywhere.
		first := len(domains) == 0 && p.termMatches(p.pod, term, p.pod)
		rules = append(rules, neighbourRule{"node(s) didn't match pod affinity rules", func(node *corev1.Node) bool {
			domain, ok := node.Labels[term.TopologyKey]
			return ok && (first || domains[domain] > 0)
		}})
	}
	for _, term := range antiAffinityTerms(p.pod) {
		rules = append(rules, p.avoid("node(s) didn't match pod anti-affinity rules", term.TopologyKey, p.neighbours(term)...))
	}
	for _, other := range getAll[*corev1.Pod](p.api, p.repelling.sorted(struct{}{})) {
		for _, term := range antiAffinityTerms(other) {
			if p.termMatches(other, term, p.pod) {
				rules = append(rules, p.avoid("node(s) didn't satisfy existing pods anti-affinity rules", term.TopologyKey, other))
			}
		}
	}
	return rules
}

func (p *placement) avoid(objection, topologyKey string, pods ...*corev1.Pod) neighbourRule {
	domains := p.countByDomain(topologyKey, pods)
	return neighbourRule{objection, func(node *corev1.Node) bool {
		domain, ok := node.Labels[topologyKey]
		return !ok || domains[domain] == 0
	}}
}

func (p *placement) neighbours(term corev1.PodAffinityTerm) []*corev1.Pod {
	var pods []*corev1.Pod
	for _, namespace := range p.termNamespaces(p.pod, term) {
		pods = append(pods, selected[*corev1.Pod](p.Cluster, podKind, namespace, termSelector(p.pod, term))...)
	}
	return pods
}

func (p *placement) termMatches(holder *corev1.Pod, term corev1.PodAffinityTerm, pod *corev1.Pod) bool {
	return slices.Contains(p.termNamespaces(holder, term), pod.Namespace) &&
		compile(termSelector(holder, term)).Matches(labels.Set(pod.Labels))
}

func (p *placement) termNamespaces(holder *corev1.Pod, term corev1.PodAffinityTerm) []string {
	if term.NamespaceSelector == nil && len(term.Namespaces) == 0 {
		return []string{holder.Namespace}
	}
	var names []string
	selector := compile(term.NamespaceSelector)
	for _, namespace := range list[*corev1.Namespace](p.api, namespaceKind, "") {
		if slices.Contains(term.Namespaces, namespace.Name) || selector.Matches(labels.Set(namespace.Labels)) {
			names = append(names, namespace.Name)
		}
	}
	return names
}

func termSelector(holder *corev1.Pod, term corev1.PodAffinityTerm) *metav1.LabelSelector {
	selector := narrowed(term.LabelSelector, holder, term.MatchLabelKeys, metav1.LabelSelectorOpIn)
	return narrowed(selector, holder, term.MismatchLabelKeys, metav1.LabelSelectorOpNotIn)
}

// narrowed adds the pod's own values for the keys to a selector.
func narrowed(selector *metav1.LabelSelector, pod *corev1.Pod, keys []string, operator metav1.LabelSelectorOperator) *metav1.LabelSelector {
	for _, key := range keys {
		if value, ok := pod.Labels[key]; ok && selector != nil {
			selector = selector.DeepCopy()
			selector.MatchExpressions = append(selector.MatchExpressions, metav1.LabelSelectorRequirement{Key: key, Operator: operator, Values: []string{value}})
		}
	}
	return selector
}

func (p *placement) countByDomain(topologyKey string, pods []*corev1.Pod) map[string]int {
	counts := map[string]int{}
	for _, pod := range filter(pods, holdsNode) {
		if node := get[*corev1.Node](p.api, nodeKind.ref("", pod.Spec.NodeName)); node != nil {
			if domain, ok := node.Labels[topologyKey]; ok {
				counts[domain]++
			}
		}
	}
	return counts
}

func (p *placement) spreadRules() []neighbourRule {
	var rules []neighbourRule
	for _, constraint := range p.pod.Spec.TopologySpreadConstraints {
		if constraint.WhenUnsatisfiable == corev1.DoNotSchedule {
			rules = append(rules, p.spreadRule(constraint))
		}
	}
	return rules
}

func (p *placement) spreadRule(c corev1.TopologySpreadConstraint) neighbourRule {
	selector := narrowed(c.LabelSelector, p.pod, c.MatchLabelKeys, metav1.LabelSelectorOpIn)
	perNode := map[string]int{}
	for _, pod := range filter(selected[*corev1.Pod](p.Cluster, podKind, p.pod.Namespace, selector), podActive) {
		perNode[pod.Spec.NodeName]++
	}
	counts := map[string]int{}
	for _, node := range p.nodes {
		if domain, ok := node.Labels[c.TopologyKey]; ok && p.countsForSpread(c, node) {
			counts[domain] += perNode[node.Name]
		}
	}
	limit := int(c.MaxSkew)
	if len(counts) >= max(int(ptr.Deref(c.MinDomains, 1)), 1) {
		limit += slices.Min(slices.Collect(maps.Values(counts)))
	}
	if compile(selector).Matches(labels.Set(p.pod.Labels)) {
		limit--
	}
	return neighbourRule{"node(s) didn't match pod topology spread constraints", func(node *corev1.Node) bool {
		domain, ok := node.Labels[c.TopologyKey]
		return ok && counts[domain] <= limit
	}}
}

func (p *placement) countsForSpread(c corev1.TopologySpreadConstraint, node *corev1.Node) bool {
	const honor, ignore = corev1.NodeInclusionPolicyHonor, corev1.NodeInclusionPolicyIgnore
	return (ptr.Deref(c.NodeAffinityPolicy, honor) == ignore || matchesNode(p.pod, node)) &&
		(ptr.Deref(c.NodeTaintsPolicy, ignore) == ignore || untolerated(p.pod, node, corev1.TaintEffectNoSchedule, corev1.TaintEffectNoExecute) == nil)
}
