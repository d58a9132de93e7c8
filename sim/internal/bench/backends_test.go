package bench

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/config"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/internal/cluster"
	"github.com/squall/squall/sim/trace"
)

func podsMade(record *trace.Trace) (made int) {
	for e := range record.Of(trace.Write) {
		if e.Change.Resource == "pods" && e.Change.Type == watch.Added {
			made++
		}
	}
	return made
}

func keeperWorld(pods int) sim.Options {
	return sim.Options{Operators: []sim.Operator{{Program: sim.Manager(scheme.Scheme, setUpKeeper(pods))}}}
}

// onSquall spreads the workload over ten simulated minutes, with no cluster parts, like envtest.
func onSquall(t *testing.T) {
	options := keeperWorld(podsPerOwner)
	options.Disable = cluster.Parts()
	sim.Test(t, options, func(t *testing.T, w *sim.World) {
		require.NoError(t, drive(t.Context(), w.Client(), metav1.NamespaceDefault, func(want int) error {
			w.Advance(10 * time.Minute / (rounds + 1))
			if made := podsMade(w.Trace()); made != want {
				return fmt.Errorf("%d pods were made, not %d", made, want)
			}
			return nil
		}))
	})
}

// onRealServer starts a manager and runs the workload as fast as it can, in a namespace of its own.
func onRealServer(t *testing.T, server *rest.Config, namespace string) {
	server = rest.CopyConfig(server)
	server.QPS = -1
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	user, err := client.NewWithWatch(server, client.Options{})
	require.NoError(t, err)
	require.NoError(t, user.Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: namespace}}))
	mgr, err := ctrl.NewManager(server, ctrl.Options{
		Metrics: metricsserver.Options{BindAddress: "0"}, Controller: config.Controller{SkipNameValidation: new(true)},
		Cache: cache.Options{DefaultNamespaces: map[string]cache.Config{namespace: {}}},
	})
	require.NoError(t, err)
	require.NoError(t, setUpKeeper(podsPerOwner)(mgr))
	stopped := make(chan error, 1)
	go func() { stopped <- mgr.Start(ctx) }()

	pods, err := user.Watch(ctx, &corev1.PodList{}, client.InNamespace(namespace))
	require.NoError(t, err)
	defer pods.Stop()
	made := 0
	require.NoError(t, drive(ctx, user, namespace, func(want int) error {
		for event := range pods.ResultChan() {
			if event.Type == watch.Added {
				made++
			}
			if made == want {
				return nil
			}
		}
		return errors.New("the watch on pods ended")
	}))
	cancel()
	require.NoError(t, <-stopped)
}

// onFakeClient makes the same writes by calling the reconciler directly.
func onFakeClient(t *testing.T) {
	k := keeper{fake.NewClientBuilder().Build(), podsPerOwner}
	require.NoError(t, drive(t.Context(), k, metav1.NamespaceDefault, func(int) (err error) {
		for i := 0; i < owners && err == nil; i++ {
			_, err = k.Reconcile(t.Context(), ctrl.Request{NamespacedName: client.ObjectKeyFromObject(newOwner(metav1.NamespaceDefault, i))})
		}
		return err
	}))
}

// atScale takes pods from nothing to running, ten to an owner, with the whole cluster on.
func atScale(t *testing.T, pods int) {
	const each = 10
	sim.Test(t, keeperWorld(each), func(t *testing.T, w *sim.World) {
		for i := range pods / each {
			require.NoError(t, w.Apply(newOwner(metav1.NamespaceDefault, i)))
		}
		require.NoError(t, w.Settle())
		running := 0
		for _, object := range w.Trace().Live() {
			if pod, ok := object.(*corev1.Pod); ok && pod.Status.Phase == corev1.PodRunning {
				running++
			}
		}
		require.Equal(t, pods, running)
	})
}

// idleWeek returns how far the live heap grew after the first day. Two replicas elect a leader.
func idleWeek(t *testing.T, replicas int) (growthMiB float64) {
	const day = 24 * time.Hour
	world := keeperWorld(podsPerOwner)
	world.Operators[0].Replicas = replicas
	sim.Test(t, world, func(t *testing.T, w *sim.World) {
		require.NoError(t, w.Apply(newOwner(metav1.NamespaceDefault, 0)))
		w.Advance(day)
		before := liveMiB()
		w.Advance(6 * day)
		growthMiB = liveMiB() - before
	})
	return growthMiB
}

func liveMiB() float64 {
	var memory runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&memory)
	return float64(memory.HeapAlloc) / (1 << 20)
}
