package control

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/squall/squall/operator/api"
	"github.com/squall/squall/operator/internal/children"
	"github.com/squall/squall/operator/internal/kueue"
)

// stop takes an attempt from its outcome to a restart or a terminal state.
func (a application) stop(ctx context.Context) error {
	status := &a.app.Status
	outcome := fmt.Sprintf("The run ended as %s. %s", a.current(), status.CurrentState.Message)
	if retains(a.app) {
		if err := a.releaseWorkload(ctx); err != nil {
			return err
		}
		return a.enter(ctx, a.owner, state(api.TerminatedWithoutReleaseResources, outcome))
	}
	if err := a.release(ctx, status.CurrentState.LastTransitionTime.Time); err != nil {
		return err
	}
	next, restart := nextAttempt(a.app)
	if !restart {
		return a.enter(ctx, a.owner, state(api.ResourceReleased, outcome))
	}
	status.PreviousAttemptSummary = &api.AttemptSummary{
		AttemptInfo: status.CurrentAttemptSummary.AttemptInfo, StateTransitionHistory: status.StateTransitionHistory,
	}
	status.CurrentAttemptSummary, status.StateTransitionHistory = api.AttemptSummary{AttemptInfo: next}, nil
	return a.enter(ctx, a.owner, state(api.ScheduledToRestart, outcome))
}

// expire applies the time to live and the retention period. Both count from the first terminal state.
func (a application) expire(ctx context.Context) error {
	tolerations := a.app.Spec.ApplicationTolerations
	end, found := firstStep(a.app.Status.StateTransitionHistory, api.StateName.IsTerminal)
	if !found {
		end = a.app.Status.CurrentState
	}
	ended := end.LastTransitionTime.Time
	ttl, retention := millis(tolerations.TTLAfterStopMillis, -1), millis(tolerations.ResourceRetainDurationMillis, -1)
	retained := a.current() == api.TerminatedWithoutReleaseResources && retention >= 0
	switch {
	case ttl >= 0 && a.left(ttl, ended) <= 0:
		if err := a.confirm(ctx, a.owner); err != nil {
			return err
		}
		return a.remove(ctx, a.app)
	case retained && a.left(retention, ended) <= 0:
		if err := a.release(ctx, ended.Add(retention)); err != nil {
			return err
		}
		return a.enter(ctx, a.owner, state(api.ResourceReleased, end.Message))
	case retained && (ttl < 0 || retention < ttl):
		return later(max(a.left(retention, ended), time.Millisecond))
	case ttl >= 0:
		return later(max(a.left(ttl, ended), time.Millisecond))
	}
	return nil
}

// finalize lets a deleted application go once its pods have gone, whatever the retain policy.
func (a application) finalize(ctx context.Context) error {
	if !controllerutil.ContainsFinalizer(a.app, api.ApplicationFinalizer) {
		return nil
	}
	orphaning := controllerutil.ContainsFinalizer(a.app, metav1.FinalizerOrphanDependents)
	if a.current() != api.ResourceReleased && !orphaning {
		if err := a.release(ctx, a.app.DeletionTimestamp.Time); err != nil {
			return err
		}
		if err := a.enter(ctx, a.owner, state(api.ResourceReleased, "The application was deleted.")); err != nil {
			return client.IgnoreNotFound(err)
		}
	}
	return client.IgnoreNotFound(a.patchFinalizer(ctx, controllerutil.RemoveFinalizer))
}

// release deletes the children of the attempt. It returns nil only when the
// driver is gone, so two attempts never overlap. The cleanup began at since.
func (a application) release(ctx context.Context, since time.Time) error {
	config := a.app.Spec.ApplicationTolerations.ApplicationTimeoutConfig
	recheck := later(max(millis(config.TerminationRequeuePeriodMillis, 2*time.Second), 100*time.Millisecond))
	force := a.left(millis(config.ForceTerminationGracePeriodMillis, defaultTimeout), since) <= 0

	// A deletion cannot be undone, so the cache is good enough to wait on.
	driver, err := a.driver(ctx, a.Client)
	if err != nil {
		return err
	}
	if driver != nil && !force && driver.DeletionTimestamp != nil {
		return recheck
	}
	if err := a.confirm(ctx, a.owner); err != nil {
		return err
	}
	if driver, err = a.driver(ctx, a.Live); err != nil {
		return err
	}
	if driver != nil {
		return a.deleteDriver(ctx, driver, force, recheck)
	}
	for _, spec := range a.app.Spec.ConfigMapSpecs {
		if err := a.removeOwned(ctx, spec.Name, &corev1.ConfigMap{}); err != nil {
			return err
		}
	}
	return a.releaseWorkload(ctx)
}

// deleteDriver leaves the driver's own children to the garbage collector.
func (a application) deleteDriver(ctx context.Context, driver *corev1.Pod, force bool, recheck later) error {
	var err error
	grace := driver.DeletionGracePeriodSeconds
	switch {
	case !force && driver.DeletionTimestamp == nil:
		err = a.remove(ctx, driver, client.PropagationPolicy(metav1.DeletePropagationForeground))
	case !force:
	case grace == nil || *grace > 0 || controllerutil.ContainsFinalizer(driver, metav1.FinalizerDeleteDependents):
		// In the background, so that an executor on a lost node cannot hold the driver.
		err = a.remove(ctx, driver, client.PropagationPolicy(metav1.DeletePropagationBackground), client.GracePeriodSeconds(0))
	default:
		// Only someone else's finalizer is left, and its removal brings an event.
		recheck = later(longestRequeue)
	}
	if err != nil {
		return err
	}
	return recheck
}

// releaseWorkload gives the quota back. A restart queues again.
func (a application) releaseWorkload(ctx context.Context) error {
	if !a.HasKueue || !children.Queued(a.app) {
		return nil
	}
	return a.removeOwned(ctx, api.WorkloadName(api.KindApplication, a.app.Name), &kueue.Workload{})
}

func (a application) removeOwned(ctx context.Context, name string, child client.Object) error {
	if len(rest.IsValidPathSegmentName(name)) > 0 || name == "" {
		return nil // No such object can exist, and the client would refuse to ask.
	}
	err := a.Live.Get(ctx, client.ObjectKey{Namespace: a.app.Namespace, Name: name}, child)
	if err != nil || !metav1.IsControlledBy(child, a.app) || child.GetDeletionTimestamp() != nil {
		return client.IgnoreNotFound(err)
	}
	return a.remove(ctx, child)
}
