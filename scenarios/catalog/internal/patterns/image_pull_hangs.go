package patterns

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
)

var imagePullHangs = pattern{
	name:    "image-pull-hangs",
	summary: "The status follows the pod's phase, which says nothing of an image that cannot be pulled.",
	samples: tasks,
	faulty:  taskOperator(func(r *taskReconciler) { r.assess = assessByPhase }),
	correct: taskOperator(func(r *taskReconciler) { r.assess = assessWithReasons }),
}

func assessByPhase(pod *corev1.Pod) TaskStatus {
	switch pod.Status.Phase {
	case corev1.PodRunning:
		return TaskStatus{Phase: phaseRunning}
	case corev1.PodSucceeded:
		return TaskStatus{Phase: phaseSucceeded}
	case corev1.PodFailed:
		return TaskStatus{phaseFailed, "DriverFailed"}
	default:
		return TaskStatus{Phase: phaseSubmitted}
	}
}

func assessWithReasons(pod *corev1.Pod) TaskStatus {
	status := assessByPhase(pod)
	if status.Phase == phaseSubmitted || status.Phase == phaseRunning {
		status.Reason = obstacle(pod)
	}
	return status
}

// obstacle returns why a pod cannot start, or nothing if it is merely starting.
func obstacle(pod *corev1.Pod) string {
	for _, condition := range pod.Status.Conditions {
		if condition.Type == corev1.PodScheduled && condition.Status == corev1.ConditionFalse {
			return condition.Reason
		}
	}
	for _, container := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		if waiting := container.State.Waiting; waiting != nil && waiting.Reason != "ContainerCreating" && waiting.Reason != "PodInitializing" {
			return waiting.Reason
		}
	}
	return ""
}
