package cluster

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
)

func podEnded(pod *corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
}

func podActive(pod *corev1.Pod) bool { return !podEnded(pod) && !deleting(pod) }

// holdsNode reports whether the pod takes up room on a node.
func holdsNode(pod *corev1.Pod) bool { return pod != nil && pod.Spec.NodeName != "" && !podEnded(pod) }

func podCondition(status *corev1.PodStatus, t corev1.PodConditionType) *corev1.PodCondition {
	return find(status.Conditions, func(c *corev1.PodCondition) bool { return c.Type == t })
}

func podConditionTrue(status *corev1.PodStatus, t corev1.PodConditionType) bool {
	c := podCondition(status, t)
	return c != nil && c.Status == corev1.ConditionTrue
}

func podReady(pod *corev1.Pod) bool { return podConditionTrue(&pod.Status, corev1.PodReady) }

// setPodCondition keeps the transition time unless the status changes.
func (c *Cluster) setPodCondition(status *corev1.PodStatus, condition corev1.PodCondition) {
	condition.LastTransitionTime = c.timestamp()
	old := podCondition(status, condition.Type)
	if old == nil {
		status.Conditions = append(status.Conditions, condition)
		return
	}
	if old.Status == condition.Status {
		condition.LastTransitionTime = old.LastTransitionTime
	}
	*old = condition
}

func disruption(pod *corev1.Pod, reason, message string) corev1.PodCondition {
	return corev1.PodCondition{
		Type: corev1.DisruptionTarget, Status: corev1.ConditionTrue,
		Reason: reason, Message: message, ObservedGeneration: pod.Generation,
	}
}

func conditionStatus(holds bool) corev1.ConditionStatus {
	if holds {
		return corev1.ConditionTrue
	}
	return corev1.ConditionFalse
}

// toleration returns the first of the pod's tolerations that covers the taint.
// The library's matcher has a different signature in each supported release.
func toleration(pod *corev1.Pod, taint *corev1.Taint) *corev1.Toleration {
	return find(pod.Spec.Tolerations, func(t *corev1.Toleration) bool {
		return (t.Effect == "" || t.Effect == taint.Effect) && (t.Key == "" || t.Key == taint.Key) &&
			(t.Operator == corev1.TolerationOpExists || t.Value == taint.Value)
	})
}

// untolerated returns the node's first taint with one of the effects that the pod does not tolerate.
func untolerated(pod *corev1.Pod, node *corev1.Node, effects ...corev1.TaintEffect) *corev1.Taint {
	return find(node.Spec.Taints, func(t *corev1.Taint) bool {
		return slices.Contains(effects, t.Effect) && toleration(pod, t) == nil
	})
}

func priorityOf(pod *corev1.Pod) int32 { return ptr.Deref(pod.Spec.Priority, 0) }
