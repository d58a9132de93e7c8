package patterns

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"

	"github.com/squall/squall/sim"
)

var relistStorm = pattern{
	name:    "relist-storm",
	summary: "One expired page fails the whole sync, which starts again every ten seconds.",
	samples: clusters,
	faulty:  syncingOperator(retryEveryTenSeconds),
	correct: syncingOperator(keepTrying),
}

func retryEveryTenSeconds(ctx context.Context, syncAll func(context.Context) error) {
	for ; ctx.Err() == nil; sleep(ctx, 10*time.Second) {
		klog.FromContext(ctx).Error(syncAll(ctx), "the sync failed")
	}
}

// pageSize is in scale with the simulated cluster, so that its lists have several pages.
const pageSize = 2

var syncedResources = []schema.GroupVersionResource{clusterResource, podResource, corev1.SchemeGroupVersion.WithResource("nodes")}

func syncingOperator(retry func(context.Context, func(context.Context) error)) sim.Program {
	return sim.Client(func(ctx context.Context, config *rest.Config) error {
		return runPlain(ctx, config, soundPods.sync, func(ctx context.Context, c plainController) { go retry(ctx, c.syncAll) })
	})
}

// syncAll lists every resource, and then follows them all until one watch fails.
func (c plainController) syncAll(ctx context.Context) (err error) {
	versions := make([]string, len(syncedResources))
	for i, resource := range syncedResources {
		if versions[i], err = c.listInPages(ctx, resource); err != nil {
			return err
		}
	}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	for i, resource := range syncedResources {
		go func() { stop(c.follow(ctx, resource, versions[i])) }()
	}
	<-ctx.Done()
	return context.Cause(ctx)
}

func (c plainController) listInPages(ctx context.Context, resource schema.GroupVersionResource) (version string, err error) {
	for page := (&unstructured.UnstructuredList{}); ; {
		if page, err = c.api.Resource(resource).List(ctx, metav1.ListOptions{Limit: pageSize, Continue: page.GetContinue()}); err != nil {
			return "", err
		}
		for i := range page.Items {
			c.enqueue(&page.Items[i])
		}
		if page.GetContinue() == "" {
			return page.GetResourceVersion(), nil
		}
	}
}
