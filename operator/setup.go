package operator

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/benbjohnson/clock"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/squall/squall/operator/api"
	"github.com/squall/squall/operator/internal/control"
	"github.com/squall/squall/operator/internal/kueue"
	"github.com/squall/squall/operator/internal/policy"
	"github.com/squall/squall/operator/internal/retry"
)

// Backoff paces the tries of a secondary create.
type Backoff = retry.Backoff

// Options configures the operator. The zero value is the correct operator with its defaults.
type Options struct {
	// Workers is the number of concurrent reconciles of each kind. The default is 4.
	Workers int
	// Clock gives the time. The default is the system's.
	Clock clock.Clock
	// Stopwatch times the waits between the tries of a create. The default is Clock.
	// Set it if Clock can jump, as the system's monotonic reading cannot.
	Stopwatch clock.Clock
	Backoff   Backoff
	// Facts receives the facts listed in this package, from several goroutines at once.
	Facts func(name string, keyValues ...string)
	// Policies replaces decisions of the operator. Package defects fills it.
	Policies policy.Changes
}

func (o Options) clock() clock.Clock {
	if o.Clock == nil {
		return clock.New()
	}
	return o.Clock
}

// controller caps the back-off at a minute, where the default would leave an
// object idle for a quarter of an hour after an outage.
func (o Options) controller() controller.Options {
	return controller.Options{
		MaxConcurrentReconciles: cmp.Or(o.Workers, 4),
		RateLimiter:             workqueue.NewTypedItemExponentialFailureRateLimiter[reconcile.Request](250*time.Millisecond, time.Minute),
		// Names are checked across the process, which may hold many managers.
		SkipNameValidation: new(true),
	}
}

// Setup adds the application and cluster controllers to a manager whose scheme has been through AddToScheme.
// Their shared reconciler is added as a runnable too. Tools that watch its memory
// find the retry tracker's map at Reconciler.retries.entries.
func Setup(mgr ctrl.Manager, opts Options) error {
	creates, err := createClient(mgr)
	if err != nil {
		return fmt.Errorf("building the client for secondary creates: %w", err)
	}
	// Any other error comes up again, and is retried, when the watch starts.
	_, err = mgr.GetRESTMapper().RESTMapping(kueue.GroupVersion.WithKind("Workload").GroupKind(), kueue.GroupVersion.Version)
	reconciler := control.New(control.Config{
		Client: mgr.GetClient(), Live: mgr.GetAPIReader(), Creates: creates, HasKueue: !meta.IsNoMatchError(err),
		Clock: opts.clock(), Stopwatch: opts.Stopwatch, Backoff: opts.Backoff, Policy: policy.Of(opts.Policies), Facts: opts.Facts,
	})

	applications := ctrl.NewControllerManagedBy(mgr).For(&api.SparkApplication{}).WithOptions(opts.controller()).
		Watches(&corev1.Pod{}, handler.EnqueueRequestsFromMapFunc(applicationOf))
	// A StatefulSet's status changes with every pod, and the cluster does not read it.
	noUpdates := predicate.Funcs{UpdateFunc: func(event.UpdateEvent) bool { return false }}
	clusters := ctrl.NewControllerManagedBy(mgr).For(&api.SparkCluster{}).WithOptions(opts.controller()).
		Owns(&appsv1.StatefulSet{}, builder.WithPredicates(noUpdates))
	if reconciler.HasKueue {
		applications.Owns(&kueue.Workload{})
		clusters.Owns(&kueue.Workload{})
	}
	return errors.Join(
		applications.Complete(reconcile.Func(reconciler.ReconcileApplication)),
		clusters.Complete(reconcile.Func(reconciler.ReconcileCluster)),
		mgr.Add(reconciler),
	)
}

// SetupKueue adds a stand-in for Kueue, which admits every Workload within two
// seconds. Of the options it reads only Workers and Clock.
func SetupKueue(mgr ctrl.Manager, opts Options) error {
	return ctrl.NewControllerManagedBy(mgr).For(&kueue.Workload{}).WithOptions(opts.controller()).
		Complete(&kueue.Admitter{Client: mgr.GetClient(), Clock: opts.clock()})
}

// createClient shares the manager's connection, but never resends a request by itself.
func createClient(mgr ctrl.Manager) (client.Client, error) {
	httpClient := *mgr.GetHTTPClient()
	if httpClient.Transport == nil {
		httpClient.Transport = http.DefaultTransport
	}
	httpClient.Transport = retry.Transport(httpClient.Transport)
	return client.New(mgr.GetConfig(), client.Options{HTTPClient: &httpClient, Scheme: mgr.GetScheme(), Mapper: mgr.GetRESTMapper()})
}

// applicationOf goes by label, because an executor's owner is the driver pod.
func applicationOf(_ context.Context, pod client.Object) []reconcile.Request {
	name := pod.GetLabels()[api.LabelAppName]
	if name == "" {
		return nil
	}
	return []reconcile.Request{{NamespacedName: client.ObjectKey{Namespace: pod.GetNamespace(), Name: name}}}
}
