package patterns

import (
	"context"
	"sync"

	appsv1 "k8s.io/api/apps/v1"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/squall/squall/sim"
)

var mapLeak = pattern{
	name:    "map-leak",
	summary: "Deleted objects are saved in a map, and one path of the reconcile never takes them out.",
	samples: clusters,
	faulty:  remoteOperator(forgetIfRemote),
	correct: remoteOperator(forgetAlways),
}

func forgetIfRemote(ctx context.Context, r *remoteReconciler, deleted *Cluster) {
	if !deleted.Spec.Remote {
		return
	}
	withdrawRemoteCopy(ctx)
	r.deleted.Delete(client.ObjectKeyFromObject(deleted))
}

func forgetAlways(ctx context.Context, r *remoteReconciler, deleted *Cluster) {
	defer r.deleted.Delete(client.ObjectKeyFromObject(deleted))
	if deleted.Spec.Remote {
		withdrawRemoteCopy(ctx)
	}
}

func withdrawRemoteCopy(ctx context.Context) { log.FromContext(ctx).Info("withdrew the remote copy") }

// remoteReconciler needs the last state of a deleted cluster, which only the event has.
type remoteReconciler struct {
	*clusterReconciler
	deleted   sync.Map
	onDeleted func(context.Context, *remoteReconciler, *Cluster)
}

func remoteOperator(onDeleted func(context.Context, *remoteReconciler, *Cluster)) sim.Program {
	return sim.Manager(scheme, func(mgr manager.Manager) error {
		r := &remoteReconciler{clusterReconciler: clusterReconciler{sync: syncDeployment}.in(mgr), onDeleted: onDeleted}
		save := predicate.Funcs{DeleteFunc: func(e event.DeleteEvent) bool {
			r.deleted.Store(client.ObjectKeyFromObject(e.Object), e.Object)
			return true
		}}
		return watchChildren(mgr, &appsv1.Deployment{}).For(&Cluster{}, builder.WithPredicates(save)).Complete(r)
	})
}

func (r *remoteReconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	if saved, ok := r.deleted.Load(request.NamespacedName); ok {
		r.onDeleted(ctx, r, saved.(*Cluster))
	}
	return r.clusterReconciler.Reconcile(ctx, request)
}
