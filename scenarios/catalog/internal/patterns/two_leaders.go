package patterns

import (
	"context"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/uuid"
	coordinationclient "k8s.io/client-go/kubernetes/typed/coordination/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/leaderelection"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
	"k8s.io/klog/v2"

	"github.com/squall/squall/sim"
)

var twoLeaders = pattern{
	name:     "two-leaders",
	summary:  "Controllers run as long as the process does, so a deposed leader works on.",
	samples:  clusters,
	replicas: 2,
	faulty:   electedOperator(forTheProcess),
	correct:  electedOperator(forTheTerm),
}

func forTheProcess(process, _ context.Context) context.Context { return process }

func forTheTerm(_, term context.Context) context.Context { return term }

// electedOperator stands for election again whenever it loses the lease.
func electedOperator(lifetime func(process, term context.Context) context.Context) sim.Program {
	return sim.Client(func(process context.Context, config *rest.Config) error {
		leases, err := coordinationclient.NewForConfig(config)
		if err != nil {
			return err
		}
		election := leaderelection.LeaderElectionConfig{
			Lock: &resourcelock.LeaseLock{
				LeaseMeta:  metav1.ObjectMeta{Namespace: metav1.NamespaceSystem, Name: "cluster-operator"},
				Client:     leases,
				LockConfig: resourcelock.ResourceLockConfig{Identity: string(uuid.NewUUID())},
			},
			LeaseDuration: 15 * time.Second, RenewDeadline: 10 * time.Second, RetryPeriod: 4 * time.Second,
			Callbacks: leaderelection.LeaderCallbacks{
				OnStartedLeading: func(term context.Context) { lead(lifetime(process, term), config) },
				OnStoppedLeading: func() { klog.FromContext(process).Info("no longer the leader") },
			},
		}
		for process.Err() == nil {
			leaderelection.RunOrDie(process, election)
		}
		return nil
	})
}

func lead(ctx context.Context, config *rest.Config) {
	err := runPlain(ctx, config, syncDeployment, func(ctx context.Context, c plainController) {
		c.inform(ctx, clusterResource, rareResync, unwrapTombstone)
		c.inform(ctx, appsv1.SchemeGroupVersion.WithResource("deployments"), rareResync, unwrapTombstone)
		c.inform(ctx, podResource, rareResync, unwrapTombstone)
	})
	if err != nil {
		klog.FromContext(ctx).Error(err, "could not start the controller")
	}
}
