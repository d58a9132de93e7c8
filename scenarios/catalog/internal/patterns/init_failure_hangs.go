package patterns

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
)

var initFailureHangs = pattern{
	name:    "init-failure-hangs",
	summary: "A failure is held back for a sidecar that a failed init container never lets start.",
	samples: tasks,
	faulty:  taskOperator(func(r *taskReconciler) { r.driver, r.assess = stepPod, awaitSidecar(builtInInitFailed) }),
	correct: taskOperator(func(r *taskReconciler) { r.driver, r.assess = stepPod, awaitSidecar(anyInitFailed) }),
}

const builtInInit, waitSidecar = "init", "wait"

func builtInInitFailed(init corev1.ContainerStatus) bool {
	return init.Name == builtInInit && anyInitFailed(init)
}

func anyInitFailed(init corev1.ContainerStatus) bool {
	return init.State.Terminated != nil && init.State.Terminated.ExitCode != 0
}

// stepPod adds the operator's own containers: one that prepares, and one that saves the outputs.
func stepPod(task *Task) *corev1.Pod {
	pod := ownedDriver(task)
	pod.Spec.InitContainers = slices.Insert(pod.Spec.InitContainers, 0, corev1.Container{Name: builtInInit, Image: "executor"})
	pod.Spec.Containers = append(pod.Spec.Containers, corev1.Container{Name: waitSidecar, Image: "executor"})
	return pod
}

// awaitSidecar keeps a failed task running until its outputs are saved, unless the
// pod was failed as a whole or one of the init containers rules that out.
func awaitSidecar(rulesOut func(init corev1.ContainerStatus) bool) func(*corev1.Pod) TaskStatus {
	saving := func(s corev1.ContainerStatus) bool { return s.Name == waitSidecar && s.State.Terminated == nil }
	return func(pod *corev1.Pod) TaskStatus {
		status := assessWithReasons(pod)
		if status.Phase == phaseFailed && pod.Status.Reason == "" &&
			slices.ContainsFunc(pod.Status.ContainerStatuses, saving) && !slices.ContainsFunc(pod.Status.InitContainerStatuses, rulesOut) {
			return TaskStatus{Phase: phaseRunning}
		}
		return status
	}
}
