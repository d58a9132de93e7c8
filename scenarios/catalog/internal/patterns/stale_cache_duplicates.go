package patterns

import (
	"context"

	"github.com/squall/squall/sim"
)

var staleCacheDuplicates = pattern{
	name:    "stale-cache-duplicates",
	summary: "Pods are counted in a cache that lacks the last creates, so they are made again.",
	samples: clusters,
	faulty:  countingOperator(countCached),
	correct: countingOperator(countConfirmed),
}

func countCached(ctx context.Context, r *clusterReconciler, c *Cluster) (members, error) {
	return listMembers(ctx, r, c)
}

// countConfirmed trusts the cache only when it says that there is nothing to do.
func countConfirmed(ctx context.Context, r *clusterReconciler, c *Cluster) (members, error) {
	if cached, err := listMembers(ctx, r, c); err != nil || len(cached.active) == int(c.Spec.Replicas) {
		return cached, err
	}
	return listMembers(ctx, r.live, c)
}

func countingOperator(count countStep) sim.Program {
	pods := soundPods
	pods.count = count
	return clusterOperator(clusterReconciler{sync: pods.sync})
}
