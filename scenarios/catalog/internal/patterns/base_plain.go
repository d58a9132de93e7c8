package patterns

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

const rareResync = 10 * time.Hour

var (
	clusterResource = groupVersion.WithResource("clusters")
	podResource     = corev1.SchemeGroupVersion.WithResource("pods")
)

// plainController has no manager: it is a work queue that its own informers and
// watches fill, and a worker that reads from the API server.
type plainController struct {
	api   dynamic.Interface
	queue workqueue.TypedRateLimitingInterface[types.NamespacedName]
}

// runPlain reconciles clusters until ctx ends. feed starts whatever fills the queue.
func runPlain(ctx context.Context, config *rest.Config, sync clusterStep, feed func(context.Context, plainController)) error {
	config = rest.CopyConfig(config)
	config.QPS, config.Burst = 20, 30
	direct, err := client.New(config, client.Options{Scheme: scheme})
	if err != nil {
		return err
	}
	api, err := dynamic.NewForConfig(config)
	if err != nil {
		return err
	}
	c := plainController{api, workqueue.NewTypedRateLimitingQueue(workqueue.DefaultTypedControllerRateLimiter[types.NamespacedName]())}
	context.AfterFunc(ctx, c.queue.ShutDown)
	feed(ctx, c)
	for r := (&clusterReconciler{Client: direct, live: direct, sync: sync}); c.work(ctx, r); {
	}
	return nil
}

func (c plainController) work(ctx context.Context, r reconcile.Reconciler) (more bool) {
	key, shutDown := c.queue.Get()
	if shutDown || ctx.Err() != nil {
		return false
	}
	defer c.queue.Done(key)
	result, err := r.Reconcile(ctx, reconcile.Request{NamespacedName: key})
	if err != nil {
		klog.FromContext(ctx).Error(err, "sync failed", "cluster", key)
		c.queue.AddRateLimited(key)
		return true
	}
	if c.queue.Forget(key); result.RequeueAfter > 0 {
		c.queue.AddAfter(key, result.RequeueAfter)
	}
	return true
}

// enqueue adds the cluster that an object is, or that it was made for.
func (c plainController) enqueue(o *unstructured.Unstructured) {
	if o.GetKind() == "Cluster" {
		c.queue.Add(client.ObjectKeyFromObject(o))
	} else if key, ok := ownerKey(o); ok {
		c.queue.Add(key)
	}
}

// inform starts an informer. deleted gets the object out of a delete notification.
func (c plainController) inform(ctx context.Context, resource schema.GroupVersionResource, resync time.Duration, deleted func(any) *unstructured.Unstructured) {
	_, informer := cache.NewInformerWithOptions(cache.InformerOptions{
		ListerWatcher: c.listWatch(resource),
		ObjectType:    &unstructured.Unstructured{},
		ResyncPeriod:  resync,
		Handler: cache.ResourceEventHandlerFuncs{
			AddFunc:    func(o any) { c.enqueue(o.(*unstructured.Unstructured)) },
			UpdateFunc: func(_, o any) { c.enqueue(o.(*unstructured.Unstructured)) },
			DeleteFunc: func(o any) { c.enqueue(deleted(o)) },
		},
	})
	go informer.RunWithContext(ctx)
}

func (c plainController) listWatch(resource schema.GroupVersionResource) *cache.ListWatch {
	return &cache.ListWatch{
		ListWithContextFunc: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
			return c.api.Resource(resource).List(ctx, options)
		},
		WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
			return c.api.Resource(resource).Watch(ctx, options)
		},
	}
}
