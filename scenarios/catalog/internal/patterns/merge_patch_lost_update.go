package patterns

import (
	"context"
	"errors"

	appsv1 "k8s.io/api/apps/v1"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/squall/squall/sim"
)

var mergePatchLostUpdate = pattern{
	name:    "merge-patch-lost-update",
	summary: "A merge patch with no resourceVersion wipes out a finalizer that another controller just added.",
	samples: clusters,
	faulty:  finalizingOperator(patchBlindly),
	correct: finalizingOperator(patchIfUnchanged),
}

func patchBlindly(read client.Object) client.Patch { return client.MergeFrom(read) }

func patchIfUnchanged(read client.Object) client.Patch {
	return client.MergeFromWithOptions(read, client.MergeFromWithOptimisticLock{})
}

// finalizingOperator has two more controllers, each with its own finalizer.
func finalizingOperator(patchFrom func(client.Object) client.Patch) sim.Program {
	return sim.Manager(scheme, func(mgr manager.Manager) error {
		err := watchChildren(mgr, &appsv1.Deployment{}).For(&Cluster{}).Complete(clusterReconciler{sync: syncDeployment}.in(mgr))
		for _, name := range []string{"cloud", "backup"} {
			keeper := &finalizerKeeper{mgr.GetClient(), groupVersion.Group + "/" + name, patchFrom}
			err = errors.Join(err, builder.ControllerManagedBy(mgr).Named(name).For(&Cluster{}).Complete(reconcile.AsReconciler(mgr.GetClient(), keeper)))
		}
		return err
	})
}

type finalizerKeeper struct {
	client.Client
	finalizer string
	patchFrom func(client.Object) client.Patch
}

func (k *finalizerKeeper) Reconcile(ctx context.Context, c *Cluster) (reconcile.Result, error) {
	patch, change := k.patchFrom(c.DeepCopyObject().(*Cluster)), controllerutil.AddFinalizer
	if c.DeletionTimestamp != nil {
		change = controllerutil.RemoveFinalizer
	}
	if !change(c, k.finalizer) {
		return reconcile.Result{}, nil
	}
	return reconcile.Result{}, client.IgnoreNotFound(k.Patch(ctx, c, patch))
}
