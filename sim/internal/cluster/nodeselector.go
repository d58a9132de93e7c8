package cluster

import (
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// matchesNode reports whether the pod's node selector and required affinity allow the node.
func matchesNode(pod *corev1.Pod, node *corev1.Node) bool {
	for key, wanted := range pod.Spec.NodeSelector {
		if value, ok := node.Labels[key]; !ok || value != wanted {
			return false
		}
	}
	return selectsNode(nodeAffinity(pod).RequiredDuringSchedulingIgnoredDuringExecution, node)
}

// preference adds up the weights of the pod's preferred terms that the node meets.
func preference(pod *corev1.Pod, node *corev1.Node) (weight int32) {
	for _, term := range nodeAffinity(pod).PreferredDuringSchedulingIgnoredDuringExecution {
		if meetsTerm(node, term.Preference) {
			weight += term.Weight
		}
	}
	return weight
}

func reachableFrom(pv *volume, node *corev1.Node) bool {
	return pv.Spec.NodeAffinity == nil || selectsNode(pv.Spec.NodeAffinity.Required, node)
}

func nodeAffinity(pod *corev1.Pod) corev1.NodeAffinity {
	if a := pod.Spec.Affinity; a != nil && a.NodeAffinity != nil {
		return *a.NodeAffinity
	}
	return corev1.NodeAffinity{}
}

func selectsNode(selector *corev1.NodeSelector, node *corev1.Node) bool {
	return selector == nil || slices.ContainsFunc(selector.NodeSelectorTerms, func(term corev1.NodeSelectorTerm) bool { return meetsTerm(node, term) })
}

// meetsTerm is false for an empty term.
func meetsTerm(node *corev1.Node, term corev1.NodeSelectorTerm) bool {
	for _, r := range term.MatchExpressions {
		if value, present := node.Labels[r.Key]; !meets(r, value, present) {
			return false
		}
	}
	for _, r := range term.MatchFields {
		if !meets(r, node.Name, r.Key == metav1.ObjectNameField) {
			return false
		}
	}
	return len(term.MatchExpressions)+len(term.MatchFields) > 0
}

func meets(r corev1.NodeSelectorRequirement, value string, present bool) bool {
	switch r.Operator {
	case corev1.NodeSelectorOpIn:
		return present && slices.Contains(r.Values, value)
	case corev1.NodeSelectorOpNotIn:
		return !present || !slices.Contains(r.Values, value)
	case corev1.NodeSelectorOpExists:
		return present
	case corev1.NodeSelectorOpDoesNotExist:
		return !present
	}
	if len(r.Values) != 1 {
		return false
	}
	have, haveErr := strconv.ParseInt(value, 10, 64)
	bound, boundErr := strconv.ParseInt(r.Values[0], 10, 64)
	return haveErr == nil && boundErr == nil &&
		(r.Operator == corev1.NodeSelectorOpGt && have > bound || r.Operator == corev1.NodeSelectorOpLt && have < bound)
}
