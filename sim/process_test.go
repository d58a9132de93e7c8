package sim_test

import (
	"context"
	"errors"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/informers"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/squall/squall/internal/exact"
	"github.com/squall/squall/internal/levers"
	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/trace"
)

func run(t *testing.T, options sim.Options, d time.Duration) *trace.Trace {
	record, err := sim.Run(t, options, func(t *testing.T, w *sim.World) {
		require.NoError(t, w.Apply(configMap("a")))
		w.Advance(d)
	})
	require.NoError(t, err)
	return record
}

func TestACrashCutsOffCleanUpAndStartsAfresh(t *testing.T) {
	program := func(ctx context.Context, p *sim.Process) error {
		metrics.Registry.MustRegister(prometheus.NewCounter(prometheus.CounterOpts{Name: "starts"}))
		<-ctx.Done()
		_, err := clientset(p).CoreV1().ConfigMaps("default").Create(context.Background(), configMap("goodbye"), metav1.CreateOptions{})
		return err
	}
	record := sim.Test(t, with(program), func(t *testing.T, w *sim.World) {
		require.True(t, levers.Of(w).Crash("operator", time.Minute))
		require.NoError(t, w.Settle())
	})
	assert.Empty(t, slices.Collect(record.Of(trace.Request)))
	starts := named(record, trace.Process, trace.ProcessStarted)
	require.Len(t, starts, 2)
	assert.Equal(t, 2, starts[1].Life)
	assert.Equal(t, time.Minute+time.Second, starts[1].At)
}

func TestAStandbyTakesOverFromAPausedLeader(t *testing.T) {
	options := sim.Options{Operators: []sim.Operator{{Program: keeper(1, nil), Replicas: 2}}}
	record := sim.Test(t, options, func(t *testing.T, w *sim.World) {
		holder := func() string {
			var lease coordinationv1.Lease
			require.NoError(t, w.Client().Get(t.Context(), client.ObjectKey{Namespace: "kube-system", Name: "operator"}, &lease))
			return *lease.Spec.HolderIdentity
		}
		first := holder()
		for e := range w.Trace().Of(trace.Write) {
			if e.Change.Resource == "leases" {
				levers.Of(w).Pause(e.Process, true)
				break
			}
		}
		require.NoError(t, w.Apply(configMap("a")))
		w.Advance(time.Minute)
		assert.ElementsMatch(t, []string{"operator-1_1", "operator-2_1"}, []string{first, holder()})
		assert.NotNil(t, livePod(w, "a"))
	})
	exits := named(record, trace.Process, trace.ProcessExited)
	require.Len(t, exits, 1)
	assert.Equal(t, "leader election lost", exits[0].Message)
}

func TestPanicsAreRecorded(t *testing.T) {
	after := func(f func(context.Context)) sim.Program {
		return func(ctx context.Context, _ *sim.Process) error { f(ctx); <-ctx.Done(); return nil }
	}
	type panicCase struct {
		program sim.Program
		fatal   bool
	}
	cases := map[string]panicCase{
		"in main":      {after(func(context.Context) { panic("boom") }), true},
		"in Reconcile": {keeper(1, func(context.Context, *podKeeper, *corev1.ConfigMap) { panic("boom") }), false},
		"under HandleCrash": {after(func(ctx context.Context) {
			go wait.UntilWithContext(ctx, func(context.Context) { panic("boom") }, time.Hour)
		}), true},
	}
	if exact.Enabled() {
		cases["in a bare goroutine"] = panicCase{after(func(context.Context) { go func() { panic("boom") }() }), true}
		cases["in a timer"] = panicCase{after(func(context.Context) { time.AfterFunc(time.Second, func() { panic("boom") }) }), true}
	}
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			record := run(t, with(c.program), 15*time.Second)
			panics := named(record, trace.Process, trace.ProcessPanicked)
			require.NotEmpty(t, panics)
			assert.Equal(t, "boom", panics[0].Message)
			assert.Contains(t, panics[0].Fields["source"], "sim/process_test.go:")
			assert.Equal(t, c.fatal, len(named(record, trace.Process, trace.ProcessStarted)) == 2)
		})
	}
}

func TestKlogGoesToTheTraceAndCannotEndTheTest(t *testing.T) {
	record := run(t, with(func(context.Context, *sim.Process) error {
		klog.InfoS("hello", "pod", klog.KRef("ns", "p"), "spec", &struct{ N *int }{new(3)})
		klog.FlushAndExit(time.Second, 7)
		return nil
	}), time.Second)
	logs := named(record, trace.Log, "info")
	require.Len(t, logs, 1)
	assert.Equal(t, map[string]string{"pod": "ns/p", "spec": `{"N":3}`}, logs[0].Fields)
	assert.Equal(t, "7", named(record, trace.Process, trace.ProcessExited)[0].Fields["code"])
}

func TestWaitingForEverLetsTheClockRun(t *testing.T) {
	record := run(t, with(func(ctx context.Context, p *sim.Process) error {
		informer := informers.NewSharedInformerFactory(clientset(p), 0).Core().V1().ConfigMaps().Informer()
		go informer.Run(ctx.Done())
		select {
		case <-wait.NeverStop:
		case <-ctx.Done():
		}
		return nil
	}), time.Hour)
	assert.Empty(t, record.Inconclusive())
	assert.Greater(t, record.Duration(), 30*time.Minute)
}

func TestALeakedGoroutineIsNoted(t *testing.T) {
	record := run(t, with(func(ctx context.Context, _ *sim.Process) error {
		go func() { select {} }()
		<-ctx.Done()
		return nil
	}), time.Second)
	notes := slices.Collect(record.Of(trace.Note))
	require.Len(t, notes, 1)
	assert.Contains(t, notes[0].Message, "goroutines were still blocked")
}

func TestADeadlockIsNeverSilent(t *testing.T) {
	defer sim.SetPatience(1)()
	var lock sync.Mutex
	record := run(t, with(keeper(1, func(context.Context, *podKeeper, *corev1.ConfigMap) { lock.Lock() })), time.Minute)
	if exact.Enabled() {
		stuck := named(record, trace.Process, trace.ProcessStuck)
		require.Len(t, stuck, 1)
		assert.Contains(t, stuck[0].Fields["source"], "sim/process_test.go:")
		return
	}
	require.Len(t, record.Inconclusive(), 1)
	assert.Contains(t, record.Inconclusive()[0], "use `squall test`")
	assert.Contains(t, record.Inconclusive()[0], "process_test.go:")
}

func TestProbesFindReconcilersGaugesGoroutinesAndSeries(t *testing.T) {
	program := keeper(1, func(_ context.Context, r *podKeeper, owner *corev1.ConfigMap) {
		if r.seen[client.ObjectKeyFromObject(owner)]++; r.seen[client.ObjectKeyFromObject(owner)] > 1 {
			return
		}
		sim.Current().Gauge("answer", func() int { return 42 })
		go time.Sleep(100 * time.Second)
		vector := prometheus.NewGaugeVec(prometheus.GaugeOpts{Name: "owners"}, []string{"name"})
		metrics.Registry.MustRegister(vector)
		vector.WithLabelValues(owner.Name).Set(1)
	})
	record := sim.Test(t, with(program), func(t *testing.T, w *sim.World) {
		levers.Of(w).SampleDeeply()
		require.NoError(t, w.Apply(configMap("a")))
		require.NoError(t, w.Settle())
	})
	probes := named(record, trace.Sample, "")[0].Probes
	require.Len(t, probes, 4)
	assert.Equal(t, trace.Probe{Kind: trace.ProbeCollection, Path: "podKeeper.seen", Size: 1, Entries: [][]string{{"default/a"}}}, probes[0])
	assert.Equal(t, trace.Probe{Kind: trace.ProbeGauge, Path: "answer", Size: 42}, probes[1])
	assert.Contains(t, probes[2].Path, "sim/process_test.go:")
	assert.Equal(t, trace.Probe{Kind: trace.ProbeSeries, Path: "owners", Size: 1}, probes[3])
}

type exitCode int

func (c exitCode) Error() string { return "out of executors" }
func (c exitCode) ExitCode() int { return int(c) }

func TestAContainersExitEndsItsPod(t *testing.T) {
	options := sim.Options{Images: map[string]sim.Program{
		"*":           func(context.Context, *sim.Process) error { return errors.New("the wrong program") },
		"*/spark:4.*": func(context.Context, *sim.Process) error { return exitCode(11) },
	}}
	sim.Test(t, options, func(t *testing.T, w *sim.World) {
		require.NoError(t, w.Apply(pod("p", "example.com/team/spark:4.2")))
		require.NoError(t, w.Settle())
		assert.Equal(t, corev1.PodFailed, livePod(w, "p").Status.Phase)
		assert.EqualValues(t, 11, livePod(w, "p").Status.ContainerStatuses[0].State.Terminated.ExitCode)
	})
}

func TestPreStopThenTermThenKill(t *testing.T) {
	options := sim.Options{Images: map[string]sim.Program{"slow": func(ctx context.Context, p *sim.Process) error {
		p.OnPreStop(func(context.Context) { p.Fact("hook"); time.Sleep(10 * time.Second) })
		<-ctx.Done()
		p.Fact("term")
		time.Sleep(time.Minute)
		return nil
	}}}
	record := sim.Test(t, options, func(t *testing.T, w *sim.World) {
		slow := pod("p", "slow")
		slow.Spec.Containers[0].Lifecycle = &corev1.Lifecycle{PreStop: &corev1.LifecycleHandler{Exec: &corev1.ExecAction{Command: []string{"drain"}}}}
		require.NoError(t, w.Apply(slow))
		require.NoError(t, w.Settle())
		require.NoError(t, w.Client().Delete(t.Context(), slow))
		require.NoError(t, w.Settle())
		assert.Nil(t, livePod(w, "p"))
	})
	hook := named(record, trace.Fact, "hook")[0].At
	assert.InDelta(t, 10, (named(record, trace.Fact, "term")[0].At - hook).Seconds(), 0.5)
	assert.InDelta(t, 30, (named(record, trace.Process, trace.ProcessKilled)[0].At - hook).Seconds(), 1)
}
