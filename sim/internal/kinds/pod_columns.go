package kinds

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/squall/squall/sim/internal/podspec"
)

var podColumns = []column[*corev1.Pod]{
	{"Ready", podReadyCell},
	{"Status", podStatusCell},
	{"Restarts", podRestartsCell},
}

func sidecarNamed(pod *corev1.Pod, name string) bool {
	return slices.ContainsFunc(pod.Spec.InitContainers, func(c corev1.Container) bool { return c.Name == name && podspec.IsSidecar(&c) })
}

func hasCondition(pod *corev1.Pod, kind corev1.PodConditionType) bool {
	return slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == kind && c.Status == corev1.ConditionTrue
	})
}

func podReadyCell(pod *corev1.Pod) string {
	ready, total := 0, len(pod.Spec.Containers)
	for i := range pod.Spec.InitContainers {
		total += countSet(podspec.IsSidecar(&pod.Spec.InitContainers[i]))
	}
	for _, status := range pod.Status.InitContainerStatuses {
		ready += countSet(status.Ready && valueOf(status.Started) && sidecarNamed(pod, status.Name))
	}
	for _, status := range pod.Status.ContainerStatuses {
		ready += countSet(status.Ready && status.State.Running != nil)
	}
	return fraction(ready, total)
}

func podRestartsCell(pod *corev1.Pod) string {
	var restarts int32
	initializing := initStatus(pod) != "" && !hasCondition(pod, corev1.PodInitialized)
	for _, status := range pod.Status.InitContainerStatuses {
		if initializing || sidecarNamed(pod, status.Name) {
			restarts += status.RestartCount
		}
	}
	for _, status := range pod.Status.ContainerStatuses {
		if !initializing {
			restarts += status.RestartCount
		}
	}
	return fmt.Sprint(restarts)
}

// podStatusCell composes words such as Init:Error. They are for display only:
// none is ever a phase.
func podStatusCell(pod *corev1.Pod) string {
	phase := pod.Status.Phase
	if pod.DeletionTimestamp != nil {
		if pod.Status.Reason == "NodeLost" {
			return "Unknown"
		}
		if phase != corev1.PodSucceeded && phase != corev1.PodFailed {
			return "Terminating"
		}
	}
	word := cmp.Or(pod.Status.Reason, string(phase))
	for _, condition := range pod.Status.Conditions {
		if condition.Type == corev1.PodScheduled && condition.Reason == corev1.PodReasonSchedulingGated {
			word = condition.Reason
		}
	}
	init := initStatus(pod)
	if init != "" && !hasCondition(pod, corev1.PodInitialized) {
		return init
	}
	return cmp.Or(containersStatus(pod), init, word)
}

// initStatus describes the first init container that is not done, if there is one.
func initStatus(pod *corev1.Pod) string {
	for i, status := range pod.Status.InitContainerStatuses {
		ended, waiting := status.State.Terminated, valueOf(status.State.Waiting).Reason
		switch {
		case ended != nil && ended.ExitCode == 0, valueOf(status.Started) && sidecarNamed(pod, status.Name):
		case ended != nil:
			return "Init:" + endWord(ended)
		case waiting != "" && waiting != "PodInitializing":
			return "Init:" + waiting
		default:
			return "Init:" + fraction(i, len(pod.Spec.InitContainers))
		}
	}
	return ""
}

// containersStatus describes the first container that is not running, if there is one.
func containersStatus(pod *corev1.Pod) string {
	word, running := "", false
	for _, status := range pod.Status.ContainerStatuses {
		word = cmp.Or(word, valueOf(status.State.Waiting).Reason, endWord(status.State.Terminated))
		running = running || status.Ready && status.State.Running != nil
	}
	switch {
	case word != "Completed" || !running:
		return word
	case hasCondition(pod, corev1.PodReady):
		return "Running"
	}
	return "NotReady"
}

func endWord(ended *corev1.ContainerStateTerminated) string {
	switch {
	case ended == nil:
		return ""
	case ended.Reason != "":
		return ended.Reason
	case ended.Signal != 0:
		return fmt.Sprintf("Signal:%d", ended.Signal)
	}
	return fmt.Sprintf("ExitCode:%d", ended.ExitCode)
}

func fraction[N int | int32](part, whole N) string { return fmt.Sprintf("%d/%d", part, whole) }
