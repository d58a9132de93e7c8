package cluster

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/squall/squall/sim/trace"
)

func TestBadOptions(t *testing.T) {
	assert.ErrorContains(t, unstartedWorld(t, Options{Disabled: []string{"cron"}}, 1).Start(), `cannot disable "cron": the cluster's parts are scheduler, kubelet`)
	assert.ErrorContains(t, unstartedWorld(t, smallNodes("a", "a"), 1).Start(), `two nodes named "a"`)
	assert.ErrorContains(t, unstartedWorld(t, smallNodes(""), 1).Start(), "node 1 of 1 has no name")
}

func TestDisabledPartsWriteNothing(t *testing.T) {
	w := newWorld(t, Options{Disabled: Parts()})
	from := len(w.writes)
	w.addEverything()
	w.addPod("p", "nodeName: node-1")
	assert.False(t, w.KillContainer(podKind.named("p"), "", 1, "Error"))
	w.settle()
	assert.Empty(t, filter(w.writes[from:], func(w write) bool { return w.actor != trace.User }))
}

func (w *world) addEverything() {
	w.addDeployment("replicas: 4", withInit)
	w.addStatefulSet(claimTemplate + "replicas: 2")
	w.addJob("{completions: 4, parallelism: 2}", "")
}

// stormyRun plays a workload while a third of the cluster's writes fail.
func stormyRun(t *testing.T, seed uint64) *world {
	w := unstartedWorld(t, Options{}, seed)
	require.NoError(t, w.Start())
	w.refuse = func() error {
		if w.random.Of("test").IntN(3) == 0 {
			return apierrors.NewInternalError(errors.New("the webhook is down"))
		}
		return nil
	}
	w.addEverything()
	w.advance(5 * time.Second)
	w.deployImage("web:2")
	w.LoseNode("node-2")
	w.advance(7 * time.Minute)
	w.RestoreNode("node-2")
	w.settle()
	return w
}

func TestPropertyFailedWritesAreRetriedAndLeaveNothingBehind(t *testing.T) {
	for seed := range uint64(20) {
		w := stormyRun(t, seed)
		require.Equal(t, map[string]int{"web:1": 2, "web:2": 4}, w.readyImages(), "seed %d", seed)
		require.Regexp(t, `^CompletionsReached \+4`, jobSummary(w.job()), "seed %d", seed)
		require.EqualValues(t, 4, count(w.pods(), func(pod *corev1.Pod) bool { return pod.Status.Phase == corev1.PodSucceeded }), "seed %d", seed)

		for _, ref := range []trace.Ref{deploymentKind.named("web"), statefulSetKind.named("db"), jobKind.named("work")} {
			w.deleteWith(ref, metav1.DeletePropagationForeground)
		}
		w.settle()
		require.Empty(t, w.pods(), "seed %d", seed)
		require.Zero(t, len(w.indexes.dependents)+len(w.indexes.labelled)+len(w.kubelet.live)+len(w.kubelet.ledger.holders), "seed %d", seed)
	}
}

func TestPropertyOneSeedGivesOneHistory(t *testing.T) {
	record := func(seed uint64) string {
		var text strings.Builder
		for _, write := range stormyRun(t, seed).writes {
			object, err := json.Marshal(write.Object)
			require.NoError(t, err)
			fmt.Fprintln(&text, write.at, write.actor, write.Type, string(object))
		}
		return text.String()
	}
	for seed := range uint64(5) {
		require.Equal(t, record(seed), record(seed))
	}
	assert.NotEqual(t, record(1), record(2))
}

func TestFailingWritesBackOffUntilRetry(t *testing.T) {
	w := newWorld(t, Options{})
	attempts := 0
	w.refuse = func() error {
		attempts++
		return apierrors.NewServiceUnavailable("down")
	}
	w.addPod("p", "")
	w.advance(10 * time.Minute)
	assert.Equal(t, 14, attempts)
	w.refuse = func() error { return nil }
	w.Retry()
	assert.Less(t, w.settle(), 2*time.Second)
	assert.True(t, podReady(w.pod("p")))
}

// BenchmarkPodLife takes pods from creation to removal, API server included.
func BenchmarkPodLife(b *testing.B) {
	for _, owner := range []struct {
		kind kind
		name string
		add  func(w *world, pods int)
	}{
		{deploymentKind, "web", func(w *world, pods int) { w.addDeployment(fmt.Sprint("replicas: ", pods), "") }},
		{jobKind, "work", func(w *world, pods int) { w.addJob(fmt.Sprint("parallelism: 10\ncompletions: ", pods), "") }},
		{statefulSetKind, "db", func(w *world, pods int) {
			w.addStatefulSet(fmt.Sprint("podManagementPolicy: Parallel\nreplicas: ", pods))
		}},
	} {
		for _, pods := range []int{500, 5000} {
			b.Run(fmt.Sprint(owner.kind.resource, "/", pods), func(b *testing.B) {
				for b.Loop() {
					w := newWorld(b, Options{})
					owner.add(w, pods)
					w.settle()
					w.delete(owner.kind.named(owner.name))
					w.settle()
					require.Len(b, w.lifeEvents(podKind), 2*pods)
				}
				b.ReportMetric(float64(b.Elapsed().Microseconds())/float64(b.N*pods), "µs/pod")
			})
		}
	}
}
