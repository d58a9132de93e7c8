package kueue_test

import (
	"context"
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/flowcontrol"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	configapi "sigs.k8s.io/kueue/apis/config/v1beta2"
	queuecache "sigs.k8s.io/kueue/pkg/cache/queue"
	schedulercache "sigs.k8s.io/kueue/pkg/cache/scheduler"
	"sigs.k8s.io/kueue/pkg/constants"
	"sigs.k8s.io/kueue/pkg/controller/core"
	"sigs.k8s.io/kueue/pkg/controller/core/indexer"
	"sigs.k8s.io/kueue/pkg/controller/jobframework"
	"sigs.k8s.io/kueue/pkg/controller/jobs/job"
	"sigs.k8s.io/kueue/pkg/scheduler"
	"sigs.k8s.io/kueue/pkg/scheduler/preemption/expectations"
)

// setUpKueue stands in for Kueue's main package, which cannot be imported. It starts the
// parts that admit a Job: the core controllers, the scheduler and the Job integration.
func setUpKueue(mgr ctrl.Manager) error {
	ctx := context.Background()
	var config configapi.Configuration
	mgr.GetScheme().Default(&config)

	preemptions, requeuer := expectations.New(), queuecache.NewRequeuer()
	usage := schedulercache.New(mgr.GetClient())
	queues := queuecache.NewManager(mgr.GetClient(), usage, requeuer, queuecache.WithPreemptionExpectations(preemptions))
	jobs := []jobframework.Option{
		jobframework.WithEnabledFrameworks([]string{job.FrameworkName}),
		jobframework.WithManagerName(constants.KueueName),
		jobframework.WithManagedJobsNamespaceSelector(labels.Everything()),
		jobframework.WithCache(usage),
		jobframework.WithQueues(queues),
	}
	if name, err := core.SetupControllers(mgr, queues, usage, &config, nil, preemptions, nil); err != nil {
		return fmt.Errorf("set up the %s controller: %w", name, err)
	}
	return errors.Join(
		indexer.Setup(ctx, mgr.GetFieldIndexer()),
		jobframework.SetupIndexes(ctx, mgr.GetFieldIndexer(), jobs...),
		jobframework.SetupControllers(ctx, mgr, mgr.GetLogger(), jobs...),
		mgr.Add(requeuer),
		mgr.Add(scheduler.New(queues, usage, mgr.GetClient(), mgr.GetEventRecorderFor(constants.AdmissionName),
			scheduler.WithPreemptionExpectations(preemptions))),
		mgr.Add(untilStopped(queues.CleanUpOnContext)),
		mgr.Add(untilStopped(usage.CleanUpOnContext)),
	)
}

// limitRequests gives the client the rate limit that Kueue is installed with. Without
// it, a retry loop would look faster here than it is in a cluster.
func limitRequests(options *manager.Options) {
	options.NewClient = func(config *rest.Config, clientOptions client.Options) (client.Client, error) {
		const perSecond, burst = 50, 100
		config = rest.CopyConfig(config)
		config.RateLimiter = flowcontrol.NewTokenBucketRateLimiter(perSecond, burst)
		return client.New(config, clientOptions)
	}
}

func untilStopped(run func(context.Context)) manager.RunnableFunc {
	return func(ctx context.Context) error {
		run(ctx)
		return nil
	}
}
