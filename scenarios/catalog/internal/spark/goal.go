package spark

import (
	"fmt"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/squall/squall/operator/api"
	"github.com/squall/squall/properties"
)

// reaction is how long the operator may take over a step that waits for nothing.
const reaction = 3 * time.Minute

// goal does not ask that applications end, since a server never does and a long job
// may at any time. It asks that nothing is overdue.
func goal(s *properties.State) error {
	for _, app := range properties.List[api.SparkApplication](s, "sparkapplications") {
		if err := applicationOnTime(s, app); err != nil && app.DeletionTimestamp == nil {
			return fmt.Errorf("SparkApplication %s/%s %w", app.Namespace, app.Name, err)
		}
	}
	for _, cluster := range properties.List[api.SparkCluster](s, "sparkclusters") {
		if err := clusterServes(s, cluster); err != nil && cluster.DeletionTimestamp == nil {
			return fmt.Errorf("SparkCluster %s/%s %w", cluster.Namespace, cluster.Name, err)
		}
	}
	return nil
}

func applicationOnTime(s *properties.State, app *api.SparkApplication) error {
	state := app.Status.CurrentState
	name, since := state.CurrentStateSummary, state.LastTransitionTime.Time
	if name == "" {
		name, since = "without a state", app.CreationTimestamp.Time
	}
	if name.IsRunning() {
		return driverRuns(s, app)
	}
	if limit, bounded := patience(app); bounded && s.Now().Sub(since)-reaction > limit {
		return fmt.Errorf("has been %s for %s", name, s.Now().Sub(since).Round(time.Second))
	}
	return nil
}

// patience is how long the application's own settings let its current state last.
func patience(app *api.SparkApplication) (limit time.Duration, bounded bool) {
	const defaultTimeout, longest = 5 * time.Minute, 1 << 40
	millis := func(setting *int64, unset time.Duration) time.Duration {
		if setting == nil {
			return unset
		}
		return time.Duration(min(max(*setting, -1), longest)) * time.Millisecond
	}
	tolerations := app.Spec.ApplicationTolerations
	timeouts, restarts := tolerations.ApplicationTimeoutConfig, tolerations.RestartConfig
	switch name := app.Status.CurrentState.CurrentStateSummary; {
	case name == api.DriverRequested:
		limit = millis(timeouts.DriverStartTimeoutMillis, defaultTimeout)
	case name == api.DriverStarted:
		limit = millis(timeouts.DriverReadyTimeoutMillis, defaultTimeout)
	case name == api.DriverReady, name == api.InitializedBelowThresholdExecutors:
		limit = millis(timeouts.ExecutorStartTimeoutMillis, defaultTimeout)
	case name.IsStopping():
		return millis(timeouts.ForceTerminationGracePeriodMillis, defaultTimeout), true
	case name.IsTerminal():
		limit = millis(tolerations.TTLAfterStopMillis, -1)
		return limit, limit >= 0
	case name == api.ScheduledToRestart:
		return max(millis(restarts.RestartBackoffMillis, 30*time.Second), millis(restarts.RestartBackoffMillisForFailure, 0),
			millis(restarts.RestartBackoffMillisForSchedulingFailure, 0)), !app.Spec.Suspend
	default:
		return 0, !app.Spec.Suspend
	}
	return limit, limit > 0
}

func driverRuns(s *properties.State, app *api.SparkApplication) error {
	name := app.Status.CurrentState.CurrentStateSummary
	driver := properties.Get[corev1.Pod](s, "pods", app.Namespace, api.DriverPodName(app.AppID()))
	if driver == nil || !metav1.IsControlledBy(driver, app) {
		return fmt.Errorf("is %s with no driver pod", name)
	}
	for _, c := range driver.Status.ContainerStatuses {
		if ended := c.State.Terminated; c.Name == api.DriverContainer && ended != nil && s.Now().Sub(ended.FinishedAt.Time) > reaction {
			return fmt.Errorf("is %s though its driver has ended", name)
		}
	}
	return nil
}

// clusterServes accepts a failure, which the status explains. Whether it was called for is for create-gets-attempts.
func clusterServes(s *properties.State, cluster *api.SparkCluster) error {
	switch name := cluster.Status.CurrentState.CurrentStateSummary; {
	case name == api.SchedulingFailure, cluster.Spec.Suspend:
		return nil
	case name != api.RunningHealthy:
		return fmt.Errorf("has not started: its state is %q", name)
	}
	for _, name := range []string{api.MasterName(cluster.Name), api.WorkerName(cluster.Name)} {
		if set := properties.Get[appsv1.StatefulSet](s, "statefulsets", cluster.Namespace, name); set == nil || !metav1.IsControlledBy(set, cluster) {
			return fmt.Errorf("is %s with no StatefulSet %s", api.RunningHealthy, name)
		}
	}
	return nil
}
