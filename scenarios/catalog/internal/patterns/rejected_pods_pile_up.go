package patterns

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/squall/squall/sim"
)

var rejectedPodsPileUp = pattern{
	name:    "rejected-pods-pile-up",
	summary: "Failed pods are replaced at once and kept, so rejected ones pile up.",
	samples: clusters,
	faulty:  replacingOperator(replaceAtOnce),
	correct: replacingOperator(backOffFromFailures),
}

func replaceAtOnce(context.Context, *clusterReconciler, *Cluster, []*corev1.Pod) (time.Duration, error) {
	return 0, nil
}

// backOffFromFailures keeps the last few failed pods, and waits twice as long for each.
func backOffFromFailures(ctx context.Context, r *clusterReconciler, c *Cluster, failed []*corev1.Pod) (time.Duration, error) {
	const kept, firstWait = 4, 5 * time.Second
	if len(failed) == 0 {
		return 0, nil
	}
	for ; len(failed) > kept; failed = failed[1:] {
		if err := r.remove(ctx, c, failed[0]); err != nil {
			return 0, err
		}
	}
	return time.Until(failed[len(failed)-1].CreationTimestamp.Add(firstWait << len(failed))), nil
}

func replacingOperator(pause pauseStep) sim.Program {
	pods := soundPods
	pods.pause = pause
	return clusterOperator(clusterReconciler{sync: pods.sync})
}
