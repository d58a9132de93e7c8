package faults

import (
	"context"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"

	"github.com/squall/squall/internal/history"
	"github.com/squall/squall/internal/levers"
	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/trace"
)

// keeper is a small operator with a bit of everything to aim at. It holds a
// lease, lists in pages, and gives each ConfigMap two pods and an annotation.
func keeper(ctx context.Context, config *rest.Config) error {
	config.QPS = -1
	c := kubernetes.NewForConfigOrDie(config)
	configMaps, podsAPI := c.CoreV1().ConfigMaps("team"), c.CoreV1().Pods("team")
	// Failures are ignored throughout: only what it sends matters here.
	_, _ = c.CoordinationV1().Leases("default").Create(ctx, &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Name: "lead"}}, metav1.CreateOptions{})
	handle := cache.ResourceEventHandlerFuncs{AddFunc: func(object any) {
		owner := object.(*corev1.ConfigMap).DeepCopy()
		if owner.Labels["app"] == "" {
			return
		}
		if page, err := c.CoreV1().Nodes().List(ctx, metav1.ListOptions{Limit: 1}); err == nil {
			_, _ = c.CoreV1().Nodes().List(ctx, metav1.ListOptions{Limit: 1, Continue: page.Continue})
		}
		for _, role := range []string{"head", "worker"} {
			pod := server("", role)
			pod.GenerateName, pod.Labels["owner"] = owner.Name+"-", string(owner.UID)
			pod.OwnerReferences = []metav1.OwnerReference{{APIVersion: "v1", Kind: "ConfigMap", Name: owner.Name, UID: owner.UID}}
			_, _ = podsAPI.Create(ctx, pod, metav1.CreateOptions{})
		}
		owner.Annotations = map[string]string{"seen": "true"}
		_, _ = configMaps.Update(ctx, owner, metav1.UpdateOptions{})
	}}
	factory := informers.NewSharedInformerFactory(c, time.Hour)
	factory.Core().V1().Pods().Informer()
	_, err := factory.Core().V1().ConfigMaps().Informer().AddEventHandler(handle)
	factory.Start(ctx.Done())
	<-ctx.Done()
	return err
}

func play(t *testing.T, seed uint64, faults ...Fault) *trace.Trace {
	options := guarded()
	options.Seed, options.Operators = seed, []sim.Operator{{Program: sim.Client(keeper)}}
	return sim.Test(t, options, func(t *testing.T, w *sim.World) {
		phase := func(name string) { levers.Of(w).Record(&trace.Event{Type: trace.Phase, Name: name}) }
		phase(trace.PhaseWorkload)
		var heals []func()
		for _, f := range faults {
			heals = append(heals, f.Inject(w))
		}
		// A fault may refuse a step, or have done it already.
		for _, name := range []string{"a", "b"} {
			owner := configMap(name)
			owner.Namespace = "team"
			_ = w.Apply(owner)
			w.Advance(time.Minute)
		}
		_ = w.Client().Delete(t.Context(), &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: "team", Name: "a"}})
		w.Advance(90 * time.Second)
		phase(trace.PhaseHeal)
		for _, heal := range heals {
			heal()
		}
		w.Advance(time.Minute)
	})
}

// outOfReach are the kinds for which the keeper has no site.
var outOfReach = []string{ContainerExit, ChildDelete, ChildEdit, Autoscale}

func TestGeneratedFaults(t *testing.T) {
	generator := Generator(play(t, 0), nil)
	drawn, distinct := map[string]bool{}, map[string]bool{}
	const draws = 2000
	for seed := range draws {
		faults := generator.Example(seed)
		require.NotEmpty(t, faults)
		require.LessOrEqual(t, len(faults), mostFaults)
		distinct[fmt.Sprint(faults)] = true
		for _, f := range faults {
			drawn[f.Kind] = true
			require.NoError(t, f.Validate(), f.String())
			require.True(t, kindNamed(f.Kind).ends(f), "%s never ends", f)
			if f.Kind == ListExpiry {
				// kube-apiserver's --etcd-compaction-interval is five minutes.
				for _, g := range append(f.Simpler(), f) {
					require.GreaterOrEqual(t, g.Lag, 5*time.Minute, "no real token expires so young: %s", g)
				}
			}
			require.NotContains(t, f.Match.Labels, "owner", "a UID differs in the next run")
			text, err := yaml.Marshal(f)
			require.NoError(t, err)
			var read Fault
			require.NoError(t, yaml.Unmarshal(text, &read))
			require.Equal(t, f, read)
		}
	}
	for _, k := range table {
		assert.Equal(t, !slices.Contains(outOfReach, k.name), drawn[k.name], k.name)
	}
	assert.Greater(t, len(distinct), draws*3/4)
	assert.Equal(t, generator.Example(7), generator.Example(7))
}

func TestGeneratedFaultsFireUnderAnotherSeed(t *testing.T) {
	generator := Generator(play(t, 0), nil)
	const runs = 50
	fired := 0
	for seed := range runs {
		faults := generator.Example(seed)
		if len(slices.Collect(play(t, uint64(seed+1), faults...).Of(trace.Fault))) > 0 {
			fired++
		} else {
			t.Logf("nothing fired: %s", faults)
		}
	}
	assert.GreaterOrEqual(t, fired, runs*9/10)
}

func TestGeneratorKeepsToItsKinds(t *testing.T) {
	calm := play(t, 0)
	for _, k := range table {
		if slices.Contains(outOfReach, k.name) {
			continue
		}
		kinds := []string{k.name}
		if k.name == StaleReplica {
			kinds = append(kinds, Crash, Recreate)
		}
		generator := Generator(calm, kinds)
		for seed := range 20 {
			faults := generator.Example(seed)
			require.NotEmpty(t, faults, k.name)
			for _, f := range faults {
				require.Contains(t, kinds, f.Kind)
			}
		}
	}
	assert.Empty(t, Generator(calm, []string{}).Example(0))
	for seed := range 100 {
		assert.Empty(t, Generator(&trace.Trace{}, nil).Example(seed))
	}
}

func TestCrashPoints(t *testing.T) {
	points := CrashPoints(play(t, 0))
	require.Len(t, points, 2*6, "two owners, with two pods and an update each")
	for i, f := range points {
		run := play(t, 1, f)
		writes := 0
		for _, e := range run.Events {
			if e.Type == trace.Fault {
				break
			}
			if e.Type == trace.Write && e.Process == "operator" && !history.Bookkeeping(e.Change.Ref) {
				writes++
			}
		}
		assert.Equal(t, (i+1)/2, writes, f.String())
		assert.Len(t, slices.Collect(run.Of(trace.Fault)), 1, f.String())
	}
}

func TestSimplerComesToAnEnd(t *testing.T) {
	size := func(f Fault) int64 {
		total := int64(len(f.Hint) + len(f.Container) + f.Code)
		for _, d := range f.durations() {
			total += int64(*d.value)
		}
		for _, n := range f.counts() {
			total += int64(*n.value)
		}
		for _, m := range f.matches() {
			if m != nil {
				total += int64(1 + len(m.Function) + len(m.Sets))
			}
		}
		return total
	}
	generator := Generator(play(t, 0), nil)
	offered := 0
	for seed := range 300 {
		for _, f := range generator.Example(seed) {
			for _, g := range f.Simpler() {
				offered++
				require.NoError(t, g.Validate())
				require.Less(t, size(g), size(f), "%s gives %s", f, g)
				require.True(t, kindNamed(g.Kind).ends(g), "%s gives %s", f, g)
			}
		}
	}
	assert.NotZero(t, offered)
	assert.Empty(t, Fault{Kind: Throttle, Times: 1}.Simpler())
	assert.Equal(t, Fault{Kind: Crash}, Fault{Kind: Crash, After: &trace.Match{}, Nth: 3, Delay: time.Second}.Simpler()[0])
}
