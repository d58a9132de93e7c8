package control_test

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/benbjohnson/clock"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/apimachinery/pkg/types"
	clienttesting "k8s.io/client-go/testing"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/yaml"

	"github.com/squall/squall/operator"
	"github.com/squall/squall/operator/api"
	"github.com/squall/squall/operator/internal/control"
	"github.com/squall/squall/operator/internal/kueue"
	"github.com/squall/squall/operator/internal/policy"
)

var (
	scheme = sync.OnceValue(func() *runtime.Scheme {
		scheme := runtime.NewScheme()
		if err := operator.AddToScheme(scheme); err != nil {
			panic(err)
		}
		return scheme
	})
	errReplyLost = errors.New("the request took effect, but its reply was lost")
	throttled    = apierrors.NewTooManyRequests("slow down", 10)
	queued       = map[string]string{api.LabelQueue: "q"}
)

func named(name string) client.ObjectKey { return client.ObjectKey{Namespace: "ns", Name: name} }

// world is a reconciler over a fake server, with one owner called pi. It has no
// garbage collector and no kubelet.
type world struct {
	*testing.T
	server     client.WithWatch
	config     control.Config
	reconciler *control.Reconciler
	// requests lists what the operator sent, as "verb Kind/name".
	requests []string
	fault    func(request string) error
	// stale overrides the cache, by "Kind/name". Nil hides an object.
	stale   map[string]client.Object
	created int
}

func inWorld(t *testing.T, name string, test func(*world), changes ...policy.Change) {
	t.Run(name, func(t *testing.T) {
		synctest.Test(t, func(t *testing.T) { test(newWorld(t, changes)) })
	})
}

func newWorld(t *testing.T, changes []policy.Change) *world {
	w := &world{T: t, stale: map[string]client.Object{}, fault: func(string) error { return nil }}
	w.server = fake.NewClientBuilder().WithScheme(scheme()).
		WithObjectTracker(clienttesting.NewObjectTracker(scheme(), serializer.NewCodecFactory(scheme()).UniversalDecoder())).
		WithStatusSubresource(&api.SparkApplication{}, &api.SparkCluster{}, &kueue.Workload{}).
		WithInterceptorFuncs(interceptor.Funcs{
			Create: func(ctx context.Context, c client.WithWatch, o client.Object, _ ...client.CreateOption) error {
				o.SetUID(types.UID(strconv.Itoa(w.created + 1)))
				o.SetCreationTimestamp(metav1.Now())
				err := c.Create(ctx, o)
				if err == nil {
					w.created++
				}
				return err
			},
		}).Build()
	live := interceptor.NewClient(w.server, w.wire())
	cached := interceptor.NewClient(live, interceptor.Funcs{
		Get: func(ctx context.Context, _ client.WithWatch, key client.ObjectKey, o client.Object, _ ...client.GetOption) error {
			old, overridden := w.stale[describe(o, key.Name)]
			if !overridden {
				return w.server.Get(ctx, key, o)
			}
			if old == nil {
				return apierrors.NewNotFound(corev1.Resource("any"), key.Name)
			}
			reflect.ValueOf(o).Elem().Set(reflect.ValueOf(old.DeepCopyObject()).Elem())
			return nil
		},
	})
	w.config = control.Config{Client: cached, Live: live, Creates: live, Clock: clock.New(), Policy: policy.New(changes...), HasKueue: true}
	w.config.Backoff.Jitter = -1
	w.restart()
	return w
}

func (w *world) restart() { w.reconciler = control.New(w.config) }

func describe(o client.Object, name string) string {
	return reflect.TypeOf(o).Elem().Name() + "/" + name
}

// wire records and faults requests. It has no Update of a whole object, which would erase unmodelled fields.
func (w *world) wire() interceptor.Funcs {
	send := func(request string, do func() error) error {
		w.requests = append(w.requests, request)
		switch err := w.fault(request); {
		case err == nil:
			return do()
		case errors.Is(err, errReplyLost):
			_ = do()
			return err
		default:
			return err
		}
	}
	return interceptor.Funcs{
		Get: func(ctx context.Context, c client.WithWatch, key client.ObjectKey, o client.Object, _ ...client.GetOption) error {
			return send("get "+describe(o, key.Name), func() error { return c.Get(ctx, key, o) })
		},
		Create: func(ctx context.Context, c client.WithWatch, o client.Object, _ ...client.CreateOption) error {
			return send("create "+describe(o, o.GetName()), func() error { return c.Create(ctx, o) })
		},
		Update: func(context.Context, client.WithWatch, client.Object, ...client.UpdateOption) error {
			panic("an update of a whole object")
		},
		Patch: func(ctx context.Context, c client.WithWatch, o client.Object, patch client.Patch, _ ...client.PatchOption) error {
			data, err := patch.Data(o)
			require.NoError(w, err)
			require.NotContains(w, string(data), "spec\"")
			return send("patch "+describe(o, o.GetName()), func() error { return c.Patch(ctx, o, patch) })
		},
		Delete: func(ctx context.Context, c client.WithWatch, o client.Object, options ...client.DeleteOption) error {
			applied := (&client.DeleteOptions{}).ApplyOptions(options)
			require.Equal(w, o.GetUID(), *applied.Preconditions.UID)
			verb := "delete "
			if applied.GracePeriodSeconds != nil {
				verb = "force "
			}
			return send(verb+describe(o, o.GetName()), func() error { return c.Delete(ctx, o) })
		},
		SubResourceUpdate: func(ctx context.Context, c client.Client, _ string, o client.Object, _ ...client.SubResourceUpdateOption) error {
			return send("status "+describe(o, o.GetName()), func() error { return c.Status().Update(ctx, o) })
		},
	}
}

// fail answers the next requests that start with prefix with err.
func (w *world) fail(prefix string, times int, err error) {
	w.fault = func(request string) error {
		if !strings.HasPrefix(request, prefix) || times == 0 {
			return nil
		}
		times--
		return err
	}
}

func (w *world) count(prefix string) int {
	return len(slices.DeleteFunc(slices.Clone(w.requests), func(r string) bool { return !strings.HasPrefix(r, prefix) }))
}

// run reconciles for a while as a manager would: at once, after each write, and when asked to.
func (w *world) run(span time.Duration) {
	end := time.Now().Add(span)
	for range 5000 {
		before, pause := len(w.requests), time.Duration(1<<62)
		admitter := kueue.Admitter{Client: w.server, Clock: w.config.Clock}
		for _, pass := range []struct {
			name string
			run  reconcile.Func
		}{
			{"sparkapplication-pi", admitter.Reconcile}, {"sparkcluster-pi", admitter.Reconcile},
			{"pi", w.reconciler.ReconcileApplication}, {"pi", w.reconciler.ReconcileCluster},
		} {
			if result, err := pass.run(w.Context(), reconcile.Request{NamespacedName: named(pass.name)}); err != nil {
				pause = min(pause, time.Second)
			} else if result.RequeueAfter > 0 {
				pause = min(pause, result.RequeueAfter)
			}
		}
		if slices.ContainsFunc(w.requests[before:], func(r string) bool { return !strings.HasPrefix(r, "get ") }) {
			pause = time.Millisecond
		}
		if pause > time.Until(end) {
			time.Sleep(time.Until(end))
			return
		}
		time.Sleep(pause)
	}
	w.Fatal("the reconciler never rests")
}

func (w *world) create(o client.Object, labels map[string]string, spec string) {
	require.NoError(w, yaml.Unmarshal([]byte("spec: {runtimeVersions: {sparkVersion: '4'}, "+spec+"}"), o))
	o.SetNamespace("ns")
	o.SetName("pi")
	o.SetLabels(labels)
	require.NoError(w, w.server.Create(w.Context(), o))
}

// submit creates the application, with the body of its tolerations in YAML, and lets it start.
func (w *world) submit(tolerations string) {
	w.create(&api.SparkApplication{}, nil, "applicationTolerations: {"+tolerations+"}")
	w.run(time.Second)
}

func (w *world) submitCluster(labels map[string]string) {
	w.create(&api.SparkCluster{}, labels, "clusterTolerations: {instanceConfig: {initWorkers: 2, minWorkers: 2, maxWorkers: 2}}")
	w.run(time.Second)
}

func (w *world) deleteApp() {
	require.NoError(w, w.server.Delete(w.Context(), w.app()))
	w.run(time.Second)
}

func get[T client.Object](w *world, name string, o T) T {
	w.Helper()
	require.NoError(w, w.server.Get(w.Context(), named(name), o))
	return o
}

func (w *world) exists(name string, o client.Object) bool {
	return w.server.Get(w.Context(), named(name), o) == nil
}

func (w *world) app() *api.SparkApplication { return get(w, "pi", &api.SparkApplication{}) }
func (w *world) driver() *corev1.Pod {
	return get(w, api.DriverPodName(w.app().AppID()), &corev1.Pod{})
}
func (w *world) state() api.StateName { return w.app().Status.CurrentState.CurrentStateSummary }

func (w *world) clusterState() api.StateName {
	return get(w, "pi", &api.SparkCluster{}).Status.CurrentState.CurrentStateSummary
}

func (w *world) history() string {
	history := w.app().Status.StateTransitionHistory
	var steps []string
	for _, key := range slices.SortedFunc(maps.Keys(history), func(a, b string) int {
		return strings.Compare(fmt.Sprintf("%9s", a), fmt.Sprintf("%9s", b))
	}) {
		steps = append(steps, string(history[key].CurrentStateSummary))
	}
	return strings.Join(steps, " ")
}

// report plays the kubelet, with a pod status in YAML.
func (w *world) report(pod *corev1.Pod, status string) {
	pod.Status = corev1.PodStatus{}
	require.NoError(w, yaml.UnmarshalStrict([]byte("{"+status+"}"), &pod.Status))
	require.NoError(w, w.server.Status().Update(w.Context(), pod))
	w.run(time.Second)
}

// entries reads the tracker as a probe would.
func (w *world) entries() int {
	synctest.Wait() // sleeping alone does not order this read after a sweep
	return reflect.ValueOf(w.reconciler).Elem().FieldByName("retries").Elem().FieldByName("entries").Len()
}
