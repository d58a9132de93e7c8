package control

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/squall/squall/operator/api"
)

func podReady(pod *corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodRunning && slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
	})
}

func driverContainer(pod *corev1.Pod) corev1.ContainerStatus {
	for _, status := range pod.Status.ContainerStatuses {
		if status.Name == api.DriverContainer {
			return status
		}
	}
	return corev1.ContainerStatus{}
}

// driverOutcome reports whether a driver has ended, and how. The phase is not
// enough, since a sidecar keeps a pod Running after its driver has exited.
func driverOutcome(pod *corev1.Pod) (api.State, bool) {
	if pod == nil {
		return api.State{}, false
	}
	driver := driverContainer(pod)
	exit := driver.State.Terminated
	switch {
	case pod.Status.Phase == corev1.PodFailed && pod.Status.Reason == "Evicted":
		return state(api.DriverEvicted, "The driver pod was evicted."+podTrouble(pod)), true
	case driver.RestartCount > 0:
		return state(api.Failed, "The driver container restarted."+podTrouble(pod)), true
	case pod.Status.Phase == corev1.PodSucceeded, exit != nil && exit.ExitCode == 0:
		return state(api.Succeeded, "The driver has finished."), true
	case pod.Status.Phase == corev1.PodFailed, exit != nil, initFailed(pod):
		return state(api.Failed, "The driver has failed."+podTrouble(pod)), true
	}
	return api.State{}, false
}

// initFailed passes over sidecars, which are init containers that the kubelet restarts.
func initFailed(pod *corev1.Pod) bool {
	return slices.ContainsFunc(pod.Status.InitContainerStatuses, func(status corev1.ContainerStatus) bool {
		sidecar := slices.ContainsFunc(pod.Spec.InitContainers, func(c corev1.Container) bool {
			return c.Name == status.Name && c.RestartPolicy != nil
		})
		return !sidecar && status.State.Terminated != nil && status.State.Terminated.ExitCode != 0
	})
}

// podTrouble says what a pod's status shows to be wrong, in sentences that each follow a space.
func podTrouble(pod *corev1.Pod) string {
	var text strings.Builder
	say := func(parts ...string) {
		if parts = slices.DeleteFunc(parts, func(part string) bool { return part == "" }); len(parts) > 0 {
			text.WriteString(" " + strings.TrimRight(strings.Join(parts, ": "), ". \n") + ".")
		}
	}
	say(pod.Status.Reason, pod.Status.Message)
	for _, c := range pod.Status.Conditions {
		if c.Type == corev1.PodScheduled && c.Status == corev1.ConditionFalse ||
			c.Type == corev1.DisruptionTarget && c.Status == corev1.ConditionTrue {
			say(c.Reason, c.Message)
		}
	}
	for _, status := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		switch waiting, exit := status.State.Waiting, status.State.Terminated; {
		case waiting != nil && waiting.Reason != "PodInitializing":
			say("Container "+status.Name+" is waiting", waiting.Reason, waiting.Message)
		case exit != nil && exit.ExitCode != 0:
			say(fmt.Sprintf("Container %s exited with code %d", status.Name, exit.ExitCode), exit.Reason, exit.Message)
		case status.State.Running != nil && !status.Ready:
			say("Container " + status.Name + " is running but not ready")
		}
	}
	if text.Len() == 0 {
		say("The pod's phase", string(pod.Status.Phase))
	}
	return text.String()
}
