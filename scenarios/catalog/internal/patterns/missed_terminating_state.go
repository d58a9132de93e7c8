package patterns

import (
	"context"
	"slices"
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/squall/squall/sim"
)

var missedTerminatingState = pattern{
	name:    "missed-terminating-state",
	summary: "A member's claim is deleted only if a reconcile happens to see its pod terminating.",
	samples: clustersWithStorage,
	faulty:  claimCleaningOperator(whilePodTerminates),
	correct: claimCleaningOperator(oncePodHasGone),
}

// pod is nil if the cache has none.
func whilePodTerminates(pod *corev1.Pod) bool { return pod != nil && pod.DeletionTimestamp != nil }

func oncePodHasGone(pod *corev1.Pod) bool { return pod == nil }

// claimCleaningOperator deletes the claim of a member that was scaled away, when due says so.
func claimCleaningOperator(due func(*corev1.Pod) bool) sim.Program {
	sync := func(ctx context.Context, r *clusterReconciler, c *Cluster) (reconcile.Result, error) {
		if result, err := syncStatefulSet(ctx, r, c); err != nil {
			return result, err
		}
		return reconcile.Result{}, deleteSpareClaims(ctx, r, c, due)
	}
	return clusterOperator(clusterReconciler{sync: sync}, &appsv1.StatefulSet{}, &corev1.PersistentVolumeClaim{})
}

func deleteSpareClaims(ctx context.Context, r *clusterReconciler, c *Cluster, due func(*corev1.Pod) bool) error {
	var claims corev1.PersistentVolumeClaimList
	var pods corev1.PodList
	if err := r.List(ctx, &claims, labelledFor(c)...); err != nil {
		return err
	}
	if err := r.List(ctx, &pods, labelledFor(c)...); err != nil {
		return err
	}
	for _, claim := range claims.Items {
		ordinal, err := strconv.Atoi(strings.TrimPrefix(claim.Name, "data-"+c.Name+"-"))
		if err != nil || ordinal < int(c.Spec.Replicas) || claim.DeletionTimestamp != nil {
			continue
		}
		var user *corev1.Pod
		if i := slices.IndexFunc(pods.Items, func(pod corev1.Pod) bool { return "data-"+pod.Name == claim.Name }); i >= 0 {
			user = &pods.Items[i]
		}
		if due(user) {
			if err := r.remove(ctx, c, &claim); err != nil {
				return err
			}
		}
	}
	return nil
}
