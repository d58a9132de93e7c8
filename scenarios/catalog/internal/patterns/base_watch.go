package patterns

import (
	"context"
	"errors"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"
	watchtools "k8s.io/client-go/tools/watch"
	"k8s.io/klog/v2"
)

const longestRetryWait = time.Minute

// follow enqueues each change after a resourceVersion. It reconnects by itself, and
// returns only when ctx ends or the server refuses, as it does an expired version.
func (c plainController) follow(ctx context.Context, resource schema.GroupVersionResource, version string) error {
	watcher, err := watchtools.NewRetryWatcherWithContext(ctx, version, c.listWatch(resource))
	if err != nil {
		return err
	}
	defer watcher.Stop()
	for change := range watcher.ResultChan() {
		if change.Type == watch.Error {
			return apierrors.FromObject(change.Object)
		}
		c.enqueue(change.Object.(*unstructured.Unstructured))
	}
	return errors.New("the watch was closed")
}

// keepTrying repeats a lasting job, with waits that double while it keeps ending soon.
func keepTrying(ctx context.Context, job func(context.Context) error) {
	for wait := time.Second; ctx.Err() == nil; wait = min(2*wait, longestRetryWait) {
		began := time.Now()
		klog.FromContext(ctx).Error(job(ctx), "starting again")
		if time.Since(began) > longestRetryWait {
			wait = time.Second
		}
		sleep(ctx, wait)
	}
}

func sleep(ctx context.Context, d time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
}
