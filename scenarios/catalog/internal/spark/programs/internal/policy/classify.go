package policy

import (
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/squall/squall/scenarios/catalog/internal/spark/programs/facts"
)

// State is the stage of an executor pod's life.
type State int

// The states. Those from Succeeded on are final.
const (
	Pending State = iota
	Running
	Succeeded
	Failed
	Deleted
)

// Status is a classifier's answer. A Pending pod with a Reason has failed once
// that reason has lasted for Patience.
type Status struct {
	State          State
	Reason, Detail string
	Patience       time.Duration
}

// Containers says whose exit ends an executor.
type Containers struct {
	Spark    string
	CheckAll bool
}

// StartupError is one way in which a pod fails to start.
type StartupError struct {
	Reason string
	// Patience is how long the error is given to clear by itself.
	Patience time.Duration
	Match    func(pod *corev1.Pod) (detail string, found bool)
}

// StartupErrors lists the known errors. The first that matches counts.
func StartupErrors() []StartupError {
	return []StartupError{
		{facts.StartupInitContainer, 0, initContainerFailed},
		{facts.StartupImagePull, 30 * time.Second, waitingFor("ErrImagePull", "ImagePullBackOff", "InvalidImageName", "ErrImageNeverPull")},
		{facts.StartupContainerConfig, 30 * time.Second, waitingFor("CreateContainerConfigError", "CreateContainerError", "RunContainerError")},
		{facts.StartupUnschedulable, time.Minute, unschedulable},
		{facts.StartupPending, 5 * time.Minute, func(*corev1.Pod) (string, bool) { return "the pod did not start", true }},
	}
}

// Classifier returns a pod classifier that knows the given start-up errors.
func Classifier(startupErrors []StartupError) func(*corev1.Pod, Containers) Status {
	return func(pod *corev1.Pod, containers Containers) Status {
		status := byPhase(pod, containers)
		if pod.DeletionTimestamp != nil && status.State != Running {
			return Status{State: Deleted}
		}
		if status.State == Pending {
			for _, e := range startupErrors {
				if detail, found := e.Match(pod); found {
					return Status{State: Pending, Reason: e.Reason, Detail: detail, Patience: e.Patience}
				}
			}
		}
		return status
	}
}

func byPhase(pod *corev1.Pod, containers Containers) Status {
	switch pod.Status.Phase {
	case corev1.PodSucceeded:
		return Status{State: Succeeded}
	case corev1.PodRunning:
		return byContainers(pod, containers)
	case corev1.PodFailed:
		if status := byContainers(pod, Containers{CheckAll: true}); status.State == Failed {
			return status
		}
		if detail, found := initContainerFailed(pod); found {
			return Status{State: Failed, Reason: facts.StartupInitContainer, Detail: detail}
		}
		detail := strings.TrimSpace("the pod failed " + pod.Status.Reason + " " + pod.Status.Message)
		return Status{State: Failed, Reason: facts.FailedExit, Detail: detail}
	}
	// An unknown phase keeps its slot for as long as a pending pod would.
	return Status{State: Pending}
}

func byContainers(pod *corev1.Pod, containers Containers) Status {
	status := Status{State: Running}
	for _, c := range pod.Status.ContainerStatuses {
		ended, isSpark := c.State.Terminated, c.Name == containers.Spark
		switch {
		case ended == nil:
		case ended.ExitCode != 0 && (isSpark || containers.CheckAll):
			return Status{State: Failed, Reason: facts.FailedExit, Detail: fmt.Sprintf("container %s exited with %d", c.Name, ended.ExitCode)}
		case isSpark:
			status.State = Succeeded
		}
	}
	return status
}

func initContainerFailed(pod *corev1.Pod) (string, bool) {
	for _, c := range pod.Status.InitContainerStatuses {
		ended := c.State.Terminated
		if c.State.Waiting != nil {
			ended = c.LastTerminationState.Terminated
		}
		if ended != nil && ended.ExitCode != 0 {
			return fmt.Sprintf("init container %s exited with %d", c.Name, ended.ExitCode), true
		}
	}
	return "", false
}

func waitingFor(reasons ...string) func(*corev1.Pod) (string, bool) {
	return func(pod *corev1.Pod) (string, bool) {
		for _, c := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
			if waiting := c.State.Waiting; waiting != nil && slices.Contains(reasons, waiting.Reason) {
				return fmt.Sprintf("container %s is waiting: %s", c.Name, waiting.Reason), true
			}
		}
		return "", false
	}
}

func unschedulable(pod *corev1.Pod) (string, bool) {
	for _, c := range pod.Status.Conditions {
		// A gated pod is queued on purpose.
		if c.Type == corev1.PodScheduled && c.Status == corev1.ConditionFalse && c.Reason != corev1.PodReasonSchedulingGated {
			return strings.TrimSpace("the pod fits no node. " + c.Message), true
		}
	}
	return "", false
}
