package sim_test

import (
	"context"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/squall/squall/internal/exact"
	"github.com/squall/squall/internal/levers"
	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/trace"
)

func TestAnOperatorsChildRunsIsReplacedAndIsCollected(t *testing.T) {
	record := sim.Test(t, with(keeper(1, nil)), func(t *testing.T, w *sim.World) {
		require.NoError(t, w.Apply(configMap("a")))
		require.NoError(t, w.Settle())
		first := &corev1.Pod{}
		require.NoError(t, w.Client().Get(t.Context(), client.ObjectKey{Namespace: "default", Name: "a"}, first))
		assert.Equal(t, corev1.PodRunning, first.Status.Phase)

		require.NoError(t, w.Client().Delete(t.Context(), first))
		w.Advance(24 * time.Hour)
		assert.NotEqual(t, first.UID, livePod(w, "a").UID)

		require.NoError(t, w.Client().Delete(t.Context(), configMap("a")))
		require.NoError(t, w.Settle())
		assert.Nil(t, livePod(w, "a"))
	})
	assert.Equal(t, exact.Enabled(), record.Exact)
	writes := slices.Collect(record.Of(trace.Write))
	create := writes[slices.IndexFunc(writes, func(e *trace.Event) bool { return e.Change.Resource == "pods" })]
	assert.Equal(t, "create pods/a", create.Call.String())
	assert.Positive(t, create.Call.Reconcile)
	assert.Equal(t, "sim_test.(*podKeeper).Reconcile", create.Call.Function)
	assert.NotEmpty(t, named(record, trace.WatchEnd, trace.WatchClosed), "watches time out, and are opened again")
}

func rewriteEvery(pause time.Duration) sim.Program {
	return func(ctx context.Context, p *sim.Process) error {
		configMaps := clientset(p).CoreV1().ConfigMaps("default")
		object, err := configMaps.Create(ctx, configMap("busy"), metav1.CreateOptions{})
		for i := 0; err == nil; i++ {
			time.Sleep(pause)
			object.Data = map[string]string{"n": fmt.Sprint(i)}
			object, err = configMaps.Update(ctx, object, metav1.UpdateOptions{})
		}
		return err
	}
}

func TestSettleSaysWhatIsStillBusy(t *testing.T) {
	sim.Test(t, with(rewriteEvery(time.Minute)), func(t *testing.T, w *sim.World) {
		assert.EqualError(t, w.Settle(), "still busy after 30m0s: operator writes configmaps/busy")
	})
}

func TestSettleOutlastsABackOff(t *testing.T) {
	sim.Test(t, with(keeper(1, nil)), func(t *testing.T, w *sim.World) {
		l := levers.Of(w)
		l.Intercept(func(call *trace.Call) *levers.Interference {
			if call.Verb != "create" || l.Elapsed() > 6*time.Minute {
				return nil
			}
			return &levers.Interference{Status: &metav1.Status{Code: 500, Status: metav1.StatusFailure}}
		})
		require.NoError(t, w.Apply(configMap("a")))
		require.NoError(t, w.Settle())
		assert.NotNil(t, livePod(w, "a"))
	})
}

func TestAHotLoopCutsTheRunShort(t *testing.T) {
	record, err := sim.Run(t, with(keeper(1, func(ctx context.Context, r *podKeeper, owner *corev1.ConfigMap) {
		owner.Data = map[string]string{"at": time.Now().String()}
		_ = r.Update(ctx, owner)
	})), func(t *testing.T, w *sim.World) {
		require.NoError(t, w.Apply(configMap("a")))
		w.Advance(24 * time.Hour)
	})
	require.NoError(t, err)
	assert.Equal(t, []string{"cut short: operator sends update configmaps/a in a hot loop"}, record.Inconclusive())
}

func TestSeedsDecideTheRun(t *testing.T) {
	digest := func(seed uint64) string {
		options := sim.Options{Seed: seed, Operators: []sim.Operator{{Program: keeper(4, nil), Replicas: 2}}}
		return sim.Test(t, options, func(t *testing.T, w *sim.World) {
			for i := range 8 {
				require.NoError(t, w.Apply(configMap(fmt.Sprint("m", i))))
			}
			w.Advance(20 * time.Second)
		}).Digest()
	}
	first := digest(1)
	assert.NotEqual(t, first, digest(2))
	if exact.Enabled() {
		assert.Equal(t, first, digest(1))
	}
}

func TestBadOptionsAreErrors(t *testing.T) {
	idle := func(ctx context.Context, _ *sim.Process) error { <-ctx.Done(); return nil }
	for want, options := range map[string]sim.Options{
		"absent: no such file":                  {CRDs: []string{"absent"}},
		`(did you mean "kubelet"?)`:             {Disable: []string{"kublet"}},
		`operator "operator" has no Program`:    {Operators: []sim.Operator{{}}},
		`two operators are named "operator"`:    {Operators: []sim.Operator{{Program: idle}, {Program: idle}}},
		"InstallYAML[0]:2: the cluster has no ": {InstallYAML: []string{"\n{apiVersion: a.b/v1, kind: C, metadata: {name: d}}"}},
	} {
		_, err := sim.Run(t, options, func(t *testing.T, _ *sim.World) { t.Error("the body ran") })
		assert.ErrorContains(t, err, want)
	}
}
