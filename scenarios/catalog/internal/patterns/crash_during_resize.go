package patterns

import (
	"context"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/squall/squall/sim"
)

var crashDuringResize = pattern{
	name:    "crash-during-resize",
	summary: "A crash after the StatefulSet is deleted erases the only sign that volumes must grow.",
	samples: clustersWithStorage,
	faulty:  resizingOperator(resizeByTemplate),
	correct: resizingOperator(resizeByClaims),
}

func resizeByTemplate(ctx context.Context, r *clusterReconciler, c *Cluster) error {
	if deleted, err := deleteOutgrownSet(ctx, r, c); err != nil || !deleted {
		return err
	}
	return growClaims(ctx, r, c)
}

func resizeByClaims(ctx context.Context, r *clusterReconciler, c *Cluster) error {
	if err := growClaims(ctx, r, c); err != nil {
		return err
	}
	_, err := deleteOutgrownSet(ctx, r, c)
	return err
}

func resizingOperator(resize func(context.Context, *clusterReconciler, *Cluster) error) sim.Program {
	sync := func(ctx context.Context, r *clusterReconciler, c *Cluster) (reconcile.Result, error) {
		if err := resize(ctx, r, c); err != nil {
			return reconcile.Result{}, err
		}
		return syncStatefulSet(ctx, r, c)
	}
	return clusterOperator(clusterReconciler{sync: sync}, &appsv1.StatefulSet{}, &corev1.PersistentVolumeClaim{})
}

// deleteOutgrownSet makes way for a new StatefulSet, since a claim template cannot be changed.
func deleteOutgrownSet(ctx context.Context, r *clusterReconciler, c *Cluster) (deleted bool, err error) {
	set := &appsv1.StatefulSet{}
	if err := r.Get(ctx, client.ObjectKeyFromObject(c), set); err != nil || !outgrown(&set.Spec.VolumeClaimTemplates[0], c) {
		return false, client.IgnoreNotFound(err)
	}
	return true, r.remove(ctx, c, set)
}

func growClaims(ctx context.Context, r *clusterReconciler, c *Cluster) error {
	var claims corev1.PersistentVolumeClaimList
	if err := r.List(ctx, &claims, labelledFor(c)...); err != nil {
		return err
	}
	for _, claim := range claims.Items {
		if claim.Status.Phase == corev1.ClaimBound && outgrown(&claim, c) {
			claim.Spec.Resources.Requests[corev1.ResourceStorage] = c.Spec.Storage
			if err := r.Update(ctx, &claim); err != nil {
				return err
			}
		}
	}
	return nil
}

func outgrown(claim *corev1.PersistentVolumeClaim, c *Cluster) bool {
	return claim.Spec.Resources.Requests.Storage().Cmp(c.Spec.Storage) < 0
}
