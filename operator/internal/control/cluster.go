package control

import (
	"cmp"
	"context"
	"errors"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/squall/squall/operator/api"
	"github.com/squall/squall/operator/internal/children"
	"github.com/squall/squall/operator/internal/retry"
)

// standalone is one pass over one SparkCluster.
type standalone struct {
	*Reconciler
	owner   owner
	cluster *api.SparkCluster
}

// ReconcileCluster takes a cluster one step further. It needs no finalizer:
// every child has the cluster as its owner from the moment it exists.
func (r *Reconciler) ReconcileCluster(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	cluster := &api.SparkCluster{}
	if err := r.Client.Get(ctx, request.NamespacedName, cluster); err != nil || cluster.DeletionTimestamp != nil {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	pass := standalone{r, newOwner(api.KindCluster, api.LabelClusterName, cluster, &cluster.Status), cluster}
	return result(pass.run(ctx))
}

func (s standalone) run(ctx context.Context) error {
	if err := s.hold(s.owner); err != nil {
		return err
	}
	switch s.cluster.Status.CurrentState.CurrentStateSummary {
	case "":
		return s.submit(ctx, s.owner)
	case api.Submitted:
		return s.start(ctx)
	case api.RunningHealthy:
		return s.repair(ctx)
	}
	return nil
}

// start fails a cluster only on a refusal. A cluster has no restarts, so a
// passing outage that uses up the attempts must not be its end.
func (s standalone) start(ctx context.Context) error {
	if s.cluster.Spec.Suspend {
		return nil
	}
	var givenUp *retry.GivenUp
	switch err := s.createChildren(ctx); {
	case errors.As(err, &unschedulable{}), errors.As(err, &givenUp) && givenUp.Refused:
		return s.enter(ctx, s.owner, state(api.SchedulingFailure, err.Error()))
	case err != nil:
		return err
	}
	return s.enter(ctx, s.owner, state(api.RunningHealthy, "The master, the workers and their resources exist."))
}

// repair makes the missing children again when a StatefulSet has gone.
func (s standalone) repair(ctx context.Context) error {
	for _, name := range []string{api.MasterName(s.cluster.Name), api.WorkerName(s.cluster.Name)} {
		set := &appsv1.StatefulSet{}
		err := s.Client.Get(ctx, client.ObjectKey{Namespace: s.cluster.Namespace, Name: name}, set)
		if client.IgnoreNotFound(err) != nil {
			return err
		}
		if err != nil || !metav1.IsControlledBy(set, s.cluster) {
			// Until the cache has it, its deletion could pass without an event.
			return cmp.Or(s.createChildren(ctx), error(later(longestRequeue)))
		}
	}
	return nil
}

func (s standalone) createChildren(ctx context.Context) error {
	plan, err := children.ForCluster(s.cluster, s.Policy.WorkerPeers(s.cluster.Name))
	if err != nil {
		return unschedulable{err}
	}
	if err := s.confirm(ctx, s.owner); err != nil {
		return err
	}
	if err := s.admit(ctx, s.owner, plan.Workload); err != nil {
		if !s.Policy.ClusterWaits(err) {
			return unschedulable{err}
		}
		return err
	}
	return s.ensureAll(ctx, s.owner, s.cluster, plan.Members)
}
