package patterns

import (
	"context"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"

	"github.com/squall/squall/sim"
)

var watchNotResumed = pattern{
	name:    "watch-not-resumed",
	summary: "A watch that expires is logged as closed, and never opened again.",
	samples: clusters,
	faulty:  podWatchingOperator(watchOnce),
	correct: podWatchingOperator(keepTrying),
}

func watchOnce(ctx context.Context, watchPods func(context.Context) error) {
	klog.FromContext(ctx).Info("the pod watch has closed, as it does at shutdown", "cause", watchPods(ctx))
}

// podWatchingOperator learns of pods from a watch of its own and, later, from a poll.
func podWatchingOperator(run func(context.Context, func(context.Context) error)) sim.Program {
	const poll = time.Minute
	return sim.Client(func(ctx context.Context, config *rest.Config) error {
		return runPlain(ctx, config, soundPods.sync, func(ctx context.Context, c plainController) {
			c.inform(ctx, clusterResource, poll, unwrapTombstone)
			go run(ctx, c.watchPods)
		})
	})
}

func (c plainController) watchPods(ctx context.Context) error {
	pods, err := c.api.Resource(podResource).List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	for i := range pods.Items {
		c.enqueue(&pods.Items[i])
	}
	return c.follow(ctx, podResource, pods.GetResourceVersion())
}
