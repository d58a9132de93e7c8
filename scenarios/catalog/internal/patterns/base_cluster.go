package patterns

import (
	"context"
	"errors"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/squall/squall/sim"
)

const cleanupFinalizer = "patterns.squall.test/cleanup"

// clusterStep brings some of a cluster's children in line with its spec.
type clusterStep func(context.Context, *clusterReconciler, *Cluster) (reconcile.Result, error)

// finalizeStep reports whether a deleted cluster may now go.
type finalizeStep func(context.Context, *clusterReconciler, *Cluster) (done bool, err error)

// clusterReconciler is what the operators of a Cluster have in common. Only sync is required.
type clusterReconciler struct {
	client.Client
	// live reads from the API server, past the cache.
	live client.Reader

	sync     clusterStep
	finalize finalizeStep
	// forget is told of a cluster that no longer exists.
	forget func(types.NamespacedName)
	// amend adds to the status before it is written.
	amend func(*ClusterStatus)
}

// clusterOperator runs r, and wakes it for pods and for children of the given kinds.
func clusterOperator(r clusterReconciler, children ...client.Object) sim.Program {
	return sim.Manager(scheme, func(mgr manager.Manager) error {
		return watchChildren(mgr, children...).For(&Cluster{}).Complete(r.in(mgr))
	})
}

func watchChildren(mgr manager.Manager, children ...client.Object) *builder.Builder {
	b := builder.ControllerManagedBy(mgr).Watches(&corev1.Pod{}, enqueueOwner)
	for _, kind := range children {
		b = b.Watches(kind, enqueueOwner)
	}
	return b
}

// in returns a copy of r with a manager's clients.
func (r clusterReconciler) in(mgr manager.Manager) *clusterReconciler {
	r.Client, r.live = mgr.GetClient(), mgr.GetAPIReader()
	return &r
}

func (r *clusterReconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	c := &Cluster{}
	if err := r.Get(ctx, request.NamespacedName, c); err != nil {
		if apierrors.IsNotFound(err) && r.forget != nil {
			r.forget(request.NamespacedName)
		}
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	if c.DeletionTimestamp != nil {
		return reconcile.Result{}, r.release(ctx, c)
	}
	if r.finalize != nil && controllerutil.AddFinalizer(c, cleanupFinalizer) {
		if err := r.Update(ctx, c); err != nil {
			return reconcile.Result{}, err
		}
	}
	result, err := r.sync(ctx, r, c)
	if err = errors.Join(err, r.report(ctx, c)); err != nil {
		return reconcile.Result{}, err
	}
	return result, nil
}

func (r *clusterReconciler) release(ctx context.Context, c *Cluster) error {
	if !controllerutil.ContainsFinalizer(c, cleanupFinalizer) {
		return nil
	}
	if done, err := r.finalize(ctx, r, c); err != nil || !done {
		return err
	}
	controllerutil.RemoveFinalizer(c, cleanupFinalizer)
	return client.IgnoreNotFound(r.Update(ctx, c))
}

func (r *clusterReconciler) report(ctx context.Context, c *Cluster) error {
	var pods corev1.PodList
	if err := r.List(ctx, &pods, labelledFor(c)...); err != nil {
		return err
	}
	status := ClusterStatus{Phase: "Progressing", NetworkID: c.Status.NetworkID}
	for i := range pods.Items {
		if isReady(&pods.Items[i]) {
			status.ReadyReplicas++
		}
	}
	if status.ReadyReplicas == c.Spec.Replicas {
		status.Phase = "Ready"
	}
	if r.amend != nil {
		r.amend(&status)
	}
	if status == c.Status {
		return nil
	}
	c.Status = status
	return client.IgnoreNotFound(r.Status().Update(ctx, c))
}

func isReady(pod *corev1.Pod) bool {
	return pod.DeletionTimestamp == nil && slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
	})
}

// ensure creates a child, or updates it if shape changes it.
func (r *clusterReconciler) ensure(ctx context.Context, c *Cluster, child client.Object, shape func()) error {
	_, err := controllerutil.CreateOrUpdate(ctx, r.Client, child, func() error {
		shape()
		return controllerutil.SetControllerReference(c, child, scheme)
	})
	return err
}

func (r *clusterReconciler) remove(ctx context.Context, c *Cluster, child client.Object) error {
	return deleteUnwanted(ctx, r.Client, r.live, c, child)
}
