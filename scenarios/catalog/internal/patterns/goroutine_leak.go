package patterns

import (
	"context"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/squall/squall/sim"
)

var goroutineLeak = pattern{
	name:    "goroutine-leak",
	summary: "Each object gets a background worker, which its finalizer never stops.",
	samples: clusters,
	faulty:  forwardingOperator(leaveRunning),
	correct: forwardingOperator(stopForwarder),
}

// forwarders has the way to stop each cluster's worker. Only the reconciler uses it.
type forwarders map[types.NamespacedName]context.CancelFunc

func leaveRunning(forwarders, types.NamespacedName) {}

func stopForwarder(running forwarders, key types.NamespacedName) {
	if stop, ok := running[key]; ok {
		stop()
		delete(running, key)
	}
}

func forwardingOperator(retire func(forwarders, types.NamespacedName)) sim.Program {
	return func(process context.Context, p *sim.Process) error {
		running := forwarders{}
		return clusterOperator(clusterReconciler{
			sync: func(ctx context.Context, r *clusterReconciler, c *Cluster) (reconcile.Result, error) {
				running.start(process, client.ObjectKeyFromObject(c))
				return syncDeployment(ctx, r, c)
			},
			finalize: func(_ context.Context, _ *clusterReconciler, c *Cluster) (bool, error) {
				retire(running, client.ObjectKeyFromObject(c))
				return true, nil
			},
			forget: func(key types.NamespacedName) { retire(running, key) },
		}, &appsv1.Deployment{})(process, p)
	}
}

func (f forwarders) start(ctx context.Context, key types.NamespacedName) {
	if f[key] != nil {
		return
	}
	ctx, f[key] = context.WithCancel(ctx)
	go func() {
		for ; ctx.Err() == nil; sleep(ctx, time.Minute) {
			log.FromContext(ctx).V(1).Info("forwarding metrics", "cluster", key)
		}
	}()
}
