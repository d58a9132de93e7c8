package report

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/squall/squall/sim/trace"
)

// stateOf sums up an object's status in a word or two, or returns "".
func stateOf(object trace.Object) string {
	switch o := object.(type) {
	case *corev1.Pod:
		return podState(o)
	case *corev1.PersistentVolumeClaim:
		return string(o.Status.Phase)
	case *corev1.Node:
		return nodeState(o)
	case *unstructured.Unstructured:
		status, _ := o.Object["status"].(map[string]any)
		return cmp.Or(namedState(status, 2), conditionState(status))
	default:
		return ""
	}
}

func podState(pod *corev1.Pod) string {
	reason := pod.Status.Reason
	for _, c := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		if w := c.State.Waiting; w != nil && w.Reason != "ContainerCreating" && w.Reason != "PodInitializing" {
			reason = cmp.Or(reason, w.Reason)
		}
		if end := c.State.Terminated; end != nil && end.ExitCode != 0 {
			reason = cmp.Or(reason, end.Reason)
		}
	}
	if unscheduled(pod) != nil {
		reason = corev1.PodReasonUnschedulable
	}
	if reason == "" {
		return string(pod.Status.Phase)
	}
	return phrase(string(pod.Status.Phase), "("+reason+")")
}

func unscheduled(pod *corev1.Pod) *corev1.PodCondition {
	for _, c := range pod.Status.Conditions {
		if c.Type == corev1.PodScheduled && c.Reason == corev1.PodReasonUnschedulable {
			return &c
		}
	}
	return nil
}

var troubledState = regexp.MustCompile(`(?i)fail|error|timedout|evicted`)

// troubleOf returns the object's own account of what is wrong with it, or "".
func troubleOf(object trace.Object) string {
	switch o := object.(type) {
	case *corev1.Pod:
		if c := unscheduled(o); c != nil {
			return c.Message
		}
		for _, c := range slices.Concat(o.Status.InitContainerStatuses, o.Status.ContainerStatuses) {
			if end := c.State.Terminated; end != nil && end.ExitCode != 0 && end.Message != "" {
				return end.Message
			}
		}
		return o.Status.Message
	case *unstructured.Unstructured:
		if troubledState.MatchString(stateOf(o)) {
			plain, _, _ := unstructured.NestedString(o.Object, "status", "message")
			nested, _, _ := unstructured.NestedString(o.Object, "status", "currentState", "message")
			return cmp.Or(plain, nested)
		}
	}
	return ""
}

func nodeState(node *corev1.Node) string {
	for _, c := range node.Status.Conditions {
		if c.Type == corev1.NodeReady && c.Status != corev1.ConditionTrue {
			return "NotReady"
		}
	}
	if node.Spec.Unschedulable {
		return "Cordoned"
	}
	return "Ready"
}

// namedState finds a field that is called like a phase or a state, the shallowest first.
func namedState(fields map[string]any, depth int) string {
	keys := slices.Sorted(maps.Keys(fields))
	slices.SortStableFunc(keys, func(a, b string) int { return cmp.Compare(len(a), len(b)) })
	var nested string
	for _, key := range keys {
		name := strings.ToLower(key)
		if !strings.HasSuffix(name, "phase") && !strings.HasSuffix(name, "state") && !strings.HasSuffix(name, "status") && name != "currentstatesummary" && name != "health" {
			continue
		}
		switch value := fields[key].(type) {
		case string:
			if value != "" {
				return clip(value, 40)
			}
		case map[string]any:
			if depth > 0 {
				nested = cmp.Or(nested, namedState(value, depth-1))
			}
		}
	}
	return nested
}

// conditionState names the conditions that are true.
func conditionState(status map[string]any) string {
	conditions, _ := status["conditions"].([]any)
	var held []string
	for _, condition := range conditions {
		fields, _ := condition.(map[string]any)
		switch name, _ := fields["type"].(string); {
		case fields["status"] == "True":
			held = append(held, name)
		case name == "Ready":
			held = append(held, "NotReady")
		}
	}
	return clip(strings.Join(held, ", "), 40)
}
