package api

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// StateName names a step in the life of an application or cluster.
type StateName string

// The states. A cluster uses only Submitted, RunningHealthy and SchedulingFailure.
const (
	Submitted                          StateName = "Submitted"
	ScheduledToRestart                 StateName = "ScheduledToRestart"
	DriverRequested                    StateName = "DriverRequested"
	DriverStarted                      StateName = "DriverStarted"
	DriverReady                        StateName = "DriverReady"
	InitializedBelowThresholdExecutors StateName = "InitializedBelowThresholdExecutors"
	RunningHealthy                     StateName = "RunningHealthy"
	RunningWithPartialCapacity         StateName = "RunningWithPartialCapacity"
	RunningWithBelowThresholdExecutors StateName = "RunningWithBelowThresholdExecutors"
	Succeeded                          StateName = "Succeeded"
	Failed                             StateName = "Failed"
	DriverEvicted                      StateName = "DriverEvicted"
	SchedulingFailure                  StateName = "SchedulingFailure"
	DriverStartTimedOut                StateName = "DriverStartTimedOut"
	DriverReadyTimedOut                StateName = "DriverReadyTimedOut"
	ExecutorsStartTimedOut             StateName = "ExecutorsStartTimedOut"
	ResourceReleased                   StateName = "ResourceReleased"
	TerminatedWithoutReleaseResources  StateName = "TerminatedWithoutReleaseResources"
)

// IsRunning reports whether start-up is over and the run has not ended.
func (s StateName) IsRunning() bool {
	return s == RunningHealthy || s == RunningWithPartialCapacity || s == RunningWithBelowThresholdExecutors
}

// IsInfrastructureFailure reports whether the attempt failed for want of resources.
func (s StateName) IsInfrastructureFailure() bool {
	return s == SchedulingFailure || s == DriverStartTimedOut || s == ExecutorsStartTimedOut
}

// IsFailure reports whether the attempt ended badly.
func (s StateName) IsFailure() bool {
	return s.IsInfrastructureFailure() || s == Failed || s == DriverEvicted || s == DriverReadyTimedOut
}

// IsStopping reports whether the state is the outcome of an attempt.
func (s StateName) IsStopping() bool { return s == Succeeded || s.IsFailure() }

// IsTerminal reports whether the application will never run again.
func (s StateName) IsTerminal() bool {
	return s == ResourceReleased || s == TerminatedWithoutReleaseResources
}

// State is one step, with its time and reason.
type State struct {
	CurrentStateSummary StateName        `json:"currentStateSummary,omitempty"`
	LastTransitionTime  metav1.MicroTime `json:"lastTransitionTime,omitempty,omitzero"`
	Message             string           `json:"message,omitempty"`
	// LastObservedDriverStatus is kept with an outcome, because cleanup deletes the pod.
	// +kubebuilder:validation:Schemaless
	// +kubebuilder:validation:Type=object
	// +kubebuilder:pruning:PreserveUnknownFields
	LastObservedDriverStatus *corev1.PodStatus `json:"lastObservedDriverStatus,omitempty"`
}

// Status is the status of both kinds.
type Status struct {
	CurrentState State `json:"currentState,omitempty,omitzero"`
	// StateTransitionHistory holds the states of this attempt under "0", "1" and
	// so on. Numbering goes on across attempts.
	StateTransitionHistory map[string]State `json:"stateTransitionHistory,omitempty"`
	// +optional
	CurrentAttemptSummary  AttemptSummary  `json:"currentAttemptSummary"`
	PreviousAttemptSummary *AttemptSummary `json:"previousAttemptSummary,omitempty"`
}

// Outcome returns the stopping state of the current attempt, if it has one.
// The current state of an ended application says only what became of its children.
func (s *Status) Outcome() (State, bool) {
	for _, state := range s.StateTransitionHistory { // An attempt has at most one.
		if state.CurrentStateSummary.IsStopping() {
			return state, true
		}
	}
	return State{}, false
}

// AttemptSummary describes one run.
type AttemptSummary struct {
	// +optional
	AttemptInfo            AttemptInfo      `json:"attemptInfo"`
	StateTransitionHistory map[string]State `json:"stateTransitionHistory,omitempty"`
}

// AttemptInfo numbers a run, from 0, and counts the restarts that led to it.
type AttemptInfo struct {
	// +optional
	ID int64 `json:"id"`
	// +optional
	RestartCounter                  int64 `json:"restartCounter"`
	FailureRestartCounter           int64 `json:"failureRestartCounter,omitempty"`
	SchedulingFailureRestartCounter int64 `json:"schedulingFailureRestartCounter,omitempty"`
}
