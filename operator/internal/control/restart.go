package control

import (
	"cmp"
	"time"

	"github.com/squall/squall/operator/api"
)

// nextAttempt returns the attempt that follows a stopped one, if the policy asks for it and the limits allow it.
func nextAttempt(app *api.SparkApplication) (api.AttemptInfo, bool) {
	config, outcome := app.Spec.ApplicationTolerations.RestartConfig, app.Status.CurrentState.CurrentStateSummary
	wanted := config.RestartPolicy == api.RestartAlways ||
		config.RestartPolicy == api.RestartOnFailure && outcome.IsFailure() ||
		config.RestartPolicy == api.RestartOnInfrastructureFailure && outcome.IsInfrastructureFailure()

	last := app.Status.CurrentAttemptSummary.AttemptInfo
	if reset := millis(config.RestartCounterResetMillis, -1); reset >= 0 && attemptLength(&app.Status) >= reset {
		last = api.AttemptInfo{ID: last.ID}
	}
	next := api.AttemptInfo{ID: last.ID + 1, RestartCounter: last.RestartCounter + 1}
	if outcome.IsFailure() {
		next.FailureRestartCounter = last.FailureRestartCounter + 1
	}
	if outcome == api.SchedulingFailure {
		next.SchedulingFailureRestartCounter = last.SchedulingFailureRestartCounter + 1
	}
	within := func(count int64, limit *int64) bool { return limit == nil || count <= max(*limit, 0) }
	return next, wanted &&
		within(next.RestartCounter, cmp.Or(config.MaxRestartAttempts, new(int64(3)))) &&
		within(next.FailureRestartCounter, config.MaxRestartOnFailure) &&
		within(next.SchedulingFailureRestartCounter, config.MaxRestartOnSchedulingFailure)
}

// attemptLength leaves out the back-off, which would otherwise reset the counters of a job that never runs.
func attemptLength(status *api.Status) time.Duration {
	start, found := firstStep(status.StateTransitionHistory, func(name api.StateName) bool { return name == api.DriverRequested })
	if !found {
		return 0
	}
	return status.CurrentState.LastTransitionTime.Sub(start.LastTransitionTime.Time)
}

// restartBackoff is the wait before the current attempt, by how the one before it ended.
func restartBackoff(app *api.SparkApplication) time.Duration {
	config, attempt := app.Spec.ApplicationTolerations.RestartConfig, app.Status.CurrentAttemptSummary.AttemptInfo
	backoff := millis(config.RestartBackoffMillis, 30*time.Second)
	if attempt.FailureRestartCounter > 0 {
		backoff = millis(config.RestartBackoffMillisForFailure, backoff)
	}
	if attempt.SchedulingFailureRestartCounter > 0 {
		backoff = millis(config.RestartBackoffMillisForSchedulingFailure, backoff)
	}
	return backoff
}

// retains reports whether the children of a stopped application are kept.
func retains(app *api.SparkApplication) bool {
	tolerations := app.Spec.ApplicationTolerations
	if cmp.Or(tolerations.RestartConfig.RestartPolicy, api.RestartNever) != api.RestartNever {
		return false
	}
	return tolerations.ResourceRetainPolicy == api.RetainAlways ||
		tolerations.ResourceRetainPolicy == api.RetainOnFailure && app.Status.CurrentState.CurrentStateSummary.IsFailure()
}
