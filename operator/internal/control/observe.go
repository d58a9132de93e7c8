package control

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/squall/squall/operator/api"
	"github.com/squall/squall/operator/internal/children"
)

const (
	defaultTimeout = 5 * time.Minute
	// uncachedRecheck paces the live reads of a driver that the cache lacks.
	uncachedRecheck = 15 * time.Second
	// deletionSlack is how long past its grace a deleted driver may take to report its end.
	deletionSlack = 30 * time.Second
)

// view is what one reader shows of an attempt's pods.
type view struct {
	// driver is nil if the attempt has none.
	driver         *corev1.Pod
	readyExecutors int32
}

// observe follows a driver from its request to its end.
func (a application) observe(ctx context.Context) error {
	cached, err := a.look(ctx, a.Client)
	if err != nil {
		return err
	}
	steps, recheck := a.judge(cached)
	if len(steps) > 0 && steps[len(steps)-1].CurrentStateSummary.IsStopping() {
		live, err := a.look(ctx, a.Live)
		if err != nil {
			return err
		}
		// Of a driver that has ended and then gone, the cache knows more than the server.
		if _, ended := driverOutcome(cached.driver); live.driver != nil || !ended {
			steps, recheck = a.judge(live)
			recheck = min(recheck, uncachedRecheck)
		}
	}
	if len(steps) > 0 {
		return a.enter(ctx, a.owner, steps...)
	}
	return later(recheck)
}

// driver returns the driver pod of this attempt, or nil. A namesake's pod does not count.
func (a application) driver(ctx context.Context, reader client.Reader) (*corev1.Pod, error) {
	pod := &corev1.Pod{}
	err := reader.Get(ctx, client.ObjectKey{Namespace: a.app.Namespace, Name: api.DriverPodName(a.app.AppID())}, pod)
	if err != nil || !metav1.IsControlledBy(pod, a.app) {
		return nil, client.IgnoreNotFound(err)
	}
	return pod, nil
}

func (a application) look(ctx context.Context, reader client.Reader) (view, error) {
	driver, err := a.driver(ctx, reader)
	seen := view{driver: driver}
	if _, ended := driverOutcome(driver); driver == nil || ended || !a.countsExecutors() {
		return seen, err
	}
	var pods corev1.PodList
	err = reader.List(ctx, &pods, client.InNamespace(a.app.Namespace),
		client.MatchingLabels(children.RoleLabels(a.app.AppID(), api.RoleExecutor)))
	for i := range pods.Items {
		if pod := &pods.Items[i]; metav1.IsControlledBy(pod, driver) && pod.DeletionTimestamp == nil && podReady(pod) {
			seen.readyExecutors++
		}
	}
	return seen, err
}

func (a application) countsExecutors() bool {
	return a.app.Spec.ApplicationTolerations.InstanceConfig.InitExecutors > 0 && children.HasExecutorPods(a.app)
}

// judge returns the states that a view leads to or, if there are none, when to look again.
func (a application) judge(seen view) (steps []api.State, recheck time.Duration) {
	if seen.driver == nil {
		return []api.State{state(api.Failed, "The driver pod was deleted before its end was seen.")}, 0
	}
	stopWith := func(outcome api.State) ([]api.State, time.Duration) {
		outcome.LastObservedDriverStatus = &seen.driver.Status
		return []api.State{outcome}, 0
	}
	if outcome, ended := driverOutcome(seen.driver); ended {
		return stopWith(outcome)
	}
	recheck = longestRequeue
	// On a lost node nobody reports the end of a deleted pod.
	if deleted := seen.driver.DeletionTimestamp; deleted != nil {
		if recheck = a.left(deletionSlack, deleted.Time); recheck <= 0 {
			return stopWith(state(api.Failed, "The driver pod was deleted and did not report its end."+podTrouble(seen.driver)))
		}
	}
	for from := a.current(); ; {
		next := a.advance(from, seen)
		if next.CurrentStateSummary == "" || next.CurrentStateSummary == from {
			break
		}
		steps, from = append(steps, next), next.CurrentStateSummary
	}
	if limit, outcome := a.timeout(seen); len(steps) == 0 && limit > 0 {
		if recheck = min(recheck, a.left(limit, a.app.Status.CurrentState.LastTransitionTime.Time)); recheck <= 0 {
			return stopWith(outcome)
		}
	}
	return steps, recheck
}

// advance returns the state that follows from, or the zero State if it is too early.
func (a application) advance(from api.StateName, seen view) api.State {
	wanted := a.app.Spec.ApplicationTolerations.InstanceConfig.InitExecutors
	switch {
	case from == api.DriverRequested:
		if driverContainer(seen.driver).Ready {
			return state(api.DriverStarted, "The driver container has started.")
		}
	case from == api.DriverStarted:
		if podReady(seen.driver) {
			return state(api.DriverReady, "The driver pod is ready.")
		}
	case !a.countsExecutors():
		return state(api.RunningHealthy, "The application is running.")
	case from.IsRunning() || seen.readyExecutors >= wanted:
		return a.capacity(seen.readyExecutors)
	case seen.readyExecutors > 0:
		return state(api.InitializedBelowThresholdExecutors, fmt.Sprintf("Fewer than the initial %d executors are ready.", wanted))
	}
	return api.State{}
}

func (a application) capacity(ready int32) api.State {
	switch counts := a.app.Spec.ApplicationTolerations.InstanceConfig; {
	case ready < counts.MinExecutors:
		return state(api.RunningWithBelowThresholdExecutors, fmt.Sprintf("Fewer than the minimum of %d executors are ready.", counts.MinExecutors))
	case counts.MinExecutors > 0 && ready < counts.MaxExecutors && !children.DynamicAllocation(a.app):
		return state(api.RunningWithPartialCapacity, fmt.Sprintf("Fewer than the full %d executors are ready.", counts.MaxExecutors))
	}
	return state(api.RunningHealthy, "The application is running with enough executors.")
}

// timeout returns how long the current state may last, and the outcome if it lasts longer.
func (a application) timeout(seen view) (time.Duration, api.State) {
	tolerations := a.app.Spec.ApplicationTolerations
	switch config := tolerations.ApplicationTimeoutConfig; a.current() {
	case api.DriverRequested:
		limit := millis(config.DriverStartTimeoutMillis, defaultTimeout)
		return limit, state(api.DriverStartTimedOut, fmt.Sprintf("The driver did not start within %s.%s", limit, podTrouble(seen.driver)))
	case api.DriverStarted:
		limit := millis(config.DriverReadyTimeoutMillis, defaultTimeout)
		return limit, state(api.DriverReadyTimedOut, fmt.Sprintf("The driver was not ready within %s.%s", limit, podTrouble(seen.driver)))
	case api.DriverReady, api.InitializedBelowThresholdExecutors:
		limit := millis(config.ExecutorStartTimeoutMillis, defaultTimeout)
		return limit, state(api.ExecutorsStartTimedOut, fmt.Sprintf("Only %d of the initial %d executors were ready after %s.",
			seen.readyExecutors, tolerations.InstanceConfig.InitExecutors, limit))
	}
	return 0, api.State{}
}
