package control

import (
	"context"
	"errors"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/squall/squall/operator/api"
	"github.com/squall/squall/operator/internal/children"
	"github.com/squall/squall/operator/internal/retry"
)

// application is one pass over one SparkApplication.
type application struct {
	*Reconciler
	owner owner
	app   *api.SparkApplication
}

// ReconcileApplication takes an application one step further.
func (r *Reconciler) ReconcileApplication(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	app := &api.SparkApplication{}
	if err := r.Client.Get(ctx, request.NamespacedName, app); err != nil {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	pass := application{r, newOwner(api.KindApplication, api.LabelAppName, app, &app.Status), app}
	return result(pass.run(ctx))
}

func (a application) run(ctx context.Context) error {
	if a.app.DeletionTimestamp != nil {
		return a.finalize(ctx)
	}
	if err := a.hold(a.owner); err != nil {
		return err
	}
	if err := a.patchFinalizer(ctx, controllerutil.AddFinalizer); err != nil {
		return err
	}
	switch current := a.current(); {
	case current == "":
		return a.submit(ctx, a.owner)
	case current == api.Submitted || current == api.ScheduledToRestart:
		return a.start(ctx)
	case current.IsStopping():
		return a.stop(ctx)
	case current.IsTerminal():
		return a.expire(ctx)
	default:
		return a.observe(ctx)
	}
}

func (a application) current() api.StateName { return a.app.Status.CurrentState.CurrentStateSummary }

// patchFinalizer sends a patch, because an update would erase the fields that the types do not model.
func (a application) patchFinalizer(ctx context.Context, change func(client.Object, string) bool) error {
	before := a.app.DeepCopy()
	if !change(a.app, api.ApplicationFinalizer) {
		return nil
	}
	return a.Client.Patch(ctx, a.app, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{}))
}

// start makes the children of an attempt. It can be cut off anywhere and run again.
func (a application) start(ctx context.Context) error {
	if a.app.Spec.Suspend {
		return nil
	}
	if a.current() == api.ScheduledToRestart {
		if left := a.left(restartBackoff(a.app), a.app.Status.CurrentState.LastTransitionTime.Time); left > 0 {
			return later(left)
		}
	}
	switch err := a.createChildren(ctx); {
	case errors.As(err, &unschedulable{}), errors.As(err, new(*retry.GivenUp)):
		return a.enter(ctx, a.owner, state(api.SchedulingFailure, err.Error()))
	case err != nil:
		return err
	}
	return a.enter(ctx, a.owner, state(api.DriverRequested, "The driver pod and its resources exist."))
}

func (a application) createChildren(ctx context.Context) error {
	plan, err := children.ForApplication(a.app)
	if err != nil {
		return unschedulable{err}
	}
	// On a stale view, a job that has already run and been cleaned up would run again.
	if err := a.confirm(ctx, a.owner); err != nil {
		return err
	}
	if err := a.admit(ctx, a.owner, plan.Workload); err != nil {
		return err
	}
	if err := a.ensureAll(ctx, a.owner, a.app, plan.BeforeDriver); err != nil {
		return err
	}
	driver, err := a.ensure(ctx, a.owner, a.app, plan.Driver)
	if err != nil {
		return err
	}
	return a.ensureAll(ctx, a.owner, driver, plan.AfterDriver)
}
