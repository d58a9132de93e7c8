package patterns

import (
	"context"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

var staleServerDelete = pattern{
	name:    "stale-server-delete",
	summary: "An old view of a deleted cluster makes the operator delete its successor's StatefulSet.",
	samples: clustersWithStorage,
	faulty:  clusterOperator(clusterReconciler{sync: syncStatefulSet, finalize: deleteSetByName}, &appsv1.StatefulSet{}),
	correct: clusterOperator(clusterReconciler{sync: syncStatefulSet, finalize: deleteOwnSet}, &appsv1.StatefulSet{}),
}

func deleteSetByName(ctx context.Context, r *clusterReconciler, c *Cluster) (bool, error) {
	return true, client.IgnoreNotFound(r.Delete(ctx, &appsv1.StatefulSet{ObjectMeta: childMeta(c, "")}))
}

func deleteOwnSet(ctx context.Context, r *clusterReconciler, c *Cluster) (bool, error) {
	set := &appsv1.StatefulSet{}
	if err := r.Get(ctx, client.ObjectKeyFromObject(c), set); err != nil || !metav1.IsControlledBy(set, c) {
		return true, client.IgnoreNotFound(err)
	}
	return true, deleteExactly(ctx, r.Client, set)
}
