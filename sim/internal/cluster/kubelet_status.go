package cluster

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// status is the pod's status as a real kubelet would report it. It shares memory
// with the run and the stored pod, and changes neither.
func (k *kubelet) status(r *podRun) corev1.PodStatus {
	status := r.pod.Status
	status.Conditions = slices.Clone(status.Conditions)
	status.ObservedGeneration, status.StartTime, status.NominatedNodeName = r.pod.Generation, &r.startTime, ""
	status.Phase = r.phase()
	if status.Phase == corev1.PodFailed {
		status.Reason, status.Message = r.reason, r.message
	}
	if len(r.containers) == 0 {
		return status // rejected
	}
	if r.hostIP != "" {
		status.HostIP, status.HostIPs = r.hostIP, []corev1.HostIP{{IP: r.hostIP}}
	}
	if r.ip != "" {
		status.PodIP, status.PodIPs = r.ip, []corev1.PodIP{{IP: r.ip}}
	}
	status.InitContainerStatuses, status.ContainerStatuses = nil, nil
	for _, c := range r.containers {
		if c.role == regularRole {
			status.ContainerStatuses = append(status.ContainerStatuses, r.containerStatus(c))
		} else {
			status.InitContainerStatuses = append(status.InitContainerStatuses, r.containerStatus(c))
		}
	}
	slices.SortFunc(status.ContainerStatuses, func(a, b corev1.ContainerStatus) int { return cmp.Compare(a.Name, b.Name) })
	k.setConditions(r, &status)
	return status
}

func (r *podRun) phase() corev1.PodPhase {
	regular := r.containers[min(len(r.pod.Spec.InitContainers), len(r.containers)):]
	// Work that finishes during a shutdown still counts.
	condemned := r.reason != "" && (r.reason != terminatedReason || r.pod.Spec.RestartPolicy == corev1.RestartPolicyAlways)
	switch {
	case r.stopped() && (condemned || slices.ContainsFunc(regular, func(c *containerRun) bool { return !c.succeeded() })):
		return corev1.PodFailed
	case r.stopped():
		return corev1.PodSucceeded
	case slices.ContainsFunc(regular, func(c *containerRun) bool { return c.launches == 0 }):
		return corev1.PodPending
	default:
		return corev1.PodRunning
	}
}

func (r *podRun) containerStatus(c *containerRun) corev1.ContainerStatus {
	status := c.status
	// Unless a pod always restarts, the server keeps an init container's success, though it runs again.
	if stored := r.pod.Status.InitContainerStatuses; c.role == initRole && c.index < len(stored) && status.State.Terminated == nil && r.pod.Spec.RestartPolicy != corev1.RestartPolicyAlways {
		if end := stored[c.index].State.Terminated; end != nil && end.ExitCode == 0 {
			return stored[c.index]
		}
	}
	if c.launches > 0 {
		resources := &c.spec(r.pod).Resources
		status.Resources, status.AllocatedResources = resources, resources.Requests
	}
	if !r.stopped() || status.State.Waiting == nil {
		return status
	}
	switch {
	case status.LastTerminationState.Terminated != nil:
		status.State, status.LastTerminationState = status.LastTerminationState, corev1.ContainerState{}
	case len(r.names(incomplete)) == 0:
		status.State = corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{
			ExitCode: killedCode, Reason: "ContainerStatusUnknown",
			Message: "The container could not be located when the pod was terminated",
		}}
	}
	return status
}

func incomplete(c *containerRun) bool { return !c.initialized() }

func unready(c *containerRun) bool { return c.role != initRole && !c.status.Ready }

func (r *podRun) names(match func(*containerRun) bool) []string {
	var names []string
	for _, c := range filter(r.containers, match) {
		names = append(names, c.status.Name)
	}
	return names
}

// kubeletConditions are in the order in which they are reported, after everyone else's.
var kubeletConditions = []corev1.PodConditionType{
	corev1.PodReadyToStartContainers, corev1.PodInitialized, corev1.PodReady, corev1.ContainersReady, corev1.PodScheduled,
}

func (k *kubelet) setConditions(r *podRun, status *corev1.PodStatus) {
	set := func(t corev1.PodConditionType, holds bool, reason, message string) {
		k.setPodCondition(status, corev1.PodCondition{
			Type: t, Status: conditionStatus(holds), Reason: reason, Message: message, ObservedGeneration: r.pod.Generation,
		})
	}
	if status.Reason == evictedReason || status.Reason == terminatedReason {
		set(corev1.DisruptionTarget, true, corev1.PodReasonTerminationByKubelet, r.message)
	}
	set(corev1.PodScheduled, true, "", "")
	set(corev1.PodReadyToStartContainers, r.ip != "" && !r.stopped(), "", "")

	switch names := r.names(incomplete); {
	case len(names) > 0 && r.containers[len(r.containers)-1].launches == 0: // a pod is initialized once, even if it starts over
		set(corev1.PodInitialized, false, "ContainersNotInitialized", fmt.Sprintf("containers with incomplete status: %s", names))
	case status.Phase == corev1.PodSucceeded:
		set(corev1.PodInitialized, true, "PodCompleted", "")
	default:
		set(corev1.PodInitialized, true, "", "")
	}

	reason, message := r.whyUnready(status.Phase)
	set(corev1.ContainersReady, reason == "", reason, message)
	if reason == "" {
		reason, message = closedGates(r.pod)
	}
	set(corev1.PodReady, reason == "", reason, message)

	slices.SortStableFunc(status.Conditions, func(a, b corev1.PodCondition) int {
		return cmp.Compare(slices.Index(kubeletConditions, a.Type), slices.Index(kubeletConditions, b.Type))
	})
}

func (r *podRun) whyUnready(phase corev1.PodPhase) (reason, message string) {
	switch names := r.names(unready); {
	case phase == corev1.PodSucceeded:
		return "PodCompleted", ""
	case phase == corev1.PodFailed:
		return "PodFailed", ""
	case len(names) > 0:
		return "ContainersNotReady", fmt.Sprintf("containers with unready status: %s", names)
	}
	return "", ""
}

func closedGates(pod *corev1.Pod) (reason, message string) {
	var closed []string
	for _, gate := range pod.Spec.ReadinessGates {
		if c := podCondition(&pod.Status, gate.ConditionType); c == nil {
			closed = append(closed, fmt.Sprintf("corresponding condition of pod readiness gate %q does not exist.", gate.ConditionType))
		} else if c.Status != corev1.ConditionTrue {
			closed = append(closed, fmt.Sprintf("the status of pod readiness gate %q is not \"True\", but %s", gate.ConditionType, c.Status))
		}
	}
	if len(closed) == 0 {
		return "", ""
	}
	return "ReadinessGatesNotReady", strings.Join(closed, ", ")
}
