package cluster

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/squall/squall/internal/levers"
	"github.com/squall/squall/sim/trace"
)

// spoiler is a broken part, which deletes the pods that it dislikes.
type spoiler struct {
	queue    *queue[trace.Ref]
	dislikes func(*corev1.Pod) bool
}

func (s spoiler) observe(change *trace.Change) {
	if _, pod := states[*corev1.Pod](change); pod != nil && !deleting(pod) && s.dislikes(pod) {
		s.queue.add(change.Ref)
	}
}

func TestAPartThatLoopsIsNamed(t *testing.T) {
	for name, c := range map[string]struct {
		add      func(*world)
		dislikes func(*corev1.Pod) bool
		part     string
	}{
		"fast": {func(w *world) { w.addStatefulSet("replicas: 1") }, podActive, "statefulset-controller"},
		"slow": {func(w *world) { w.addDeployment("replicas: 2", "") }, podReady, "replicaset-controller"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, Options{})
			part := component{w.Cluster, c.part}
			w.observers = append(w.observers, spoiler{newQueue(part, func(ref trace.Ref) error {
				return w.server.Delete(c.part, ref, metav1.DeleteOptions{})
			}), c.dislikes})
			c.add(w)
			w.advance(2 * time.Minute)
			require.NotEmpty(t, w.loops)
			assert.Regexp(t, "^Squall's own [a-z]+-controller writes ", w.loops[0])
			w.loops = nil
		})
	}
}

func TestLoopsThatKubernetesHasTooAreLeftAlone(t *testing.T) {
	for name, start := range map[string]func(*world){
		"rejected pods": func(w *world) {
			w.obstacles[levers.Admission] = true
			w.addStatefulSet("replicas: 1")
		},
		"a node that evicts at once": func(w *world) {
			change(w, nodeKind.ref("", "node-1"), "", func(n *corev1.Node) {
				n.Spec.Taints = []corev1.Taint{{Key: "out", Effect: corev1.TaintEffectNoExecute}}
			})
			w.addDeployment("replicas: 1", "nodeName: node-1")
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, Options{})
			start(w)
			w.advance(time.Minute)
			assert.Greater(t, len(w.lifeEvents(podKind)), 3*repeatsAllowed)
			assert.Empty(t, w.loops)
		})
	}
}

func pick[T any](w *world, choices ...T) T { return choices[w.random.Of("test").IntN(len(choices))] }

// Edits land in the middle of rollouts, and some templates can never be scheduled.
func TestPropertyControllersComeToRestAfterAnyEdits(t *testing.T) {
	for seed := range uint64(150) {
		w := unstartedWorld(t, Options{}, seed)
		require.NoError(t, w.Start())
		edit := pick(w, w.addRandomStatefulSet, w.addRandomStatefulSet, w.addRandomDeployment, w.addRandomJob, w.addRandomDaemonSet)()
		for range 6 {
			w.advance(pick(w, 30*time.Millisecond, time.Second, 5*time.Second))
			if pods := w.pods(); len(pods) > 0 && w.random.Of("test").IntN(4) == 0 {
				w.delete(podKind.of(pick(w, pods...)))
			} else {
				edit()
			}
		}
		require.True(t, w.runUntil(w.now.Add(time.Hour)) && len(w.loops) == 0, "seed %d: %v", seed, slices.Compact(w.loops))
	}
}

func (w *world) randomTemplate() corev1.PodTemplateSpec {
	return w.template(pick(w, "", withInit, "nodeSelector: {pool: typo}", "nodeSelector: {pool: other}"))
}

func (w *world) addRandomStatefulSet() (edit func()) {
	w.addStatefulSet(fmt.Sprintf("replicas: %d\npodManagementPolicy: %s\nrevisionHistoryLimit: %d\nordinals: {start: %d}\nupdateStrategy: %s\n%s",
		pick(w, 1, 3), pick(w, "Parallel", "OrderedReady"), pick(w, 0, 10), pick(w, 0, 2),
		pick(w, "{type: RollingUpdate}", "{type: RollingUpdate}", "{type: OnDelete}", "{rollingUpdate: {partition: 1}}"),
		pick(w, "", claimTemplate+"persistentVolumeClaimRetentionPolicy: {whenScaled: Delete}")))
	return func() {
		change(w, statefulSetKind.named("db"), "", func(set *appsv1.StatefulSet) {
			set.Spec.Template, set.Spec.Replicas = w.randomTemplate(), ptr.To(pick(w, *set.Spec.Replicas, 1, 2, 4))
		})
	}
}

func (w *world) addRandomDeployment() (edit func()) {
	w.addDeployment(fmt.Sprintf("{replicas: 3, revisionHistoryLimit: %d, strategy: %s}", pick(w, 0, 10),
		pick(w, "{}", "{type: Recreate}", "{rollingUpdate: {maxSurge: 0}}", "{rollingUpdate: {maxSurge: 100%, maxUnavailable: 0}}")), "")
	return func() {
		w.editDeployment(func(s *appsv1.DeploymentSpec) {
			s.Template, s.Replicas, s.Paused = w.randomTemplate(), ptr.To(pick(w, *s.Replicas, 0, 1, 5)), w.random.Of("test").IntN(5) == 0
		})
	}
}

func (w *world) addRandomJob() (edit func()) {
	w.addJob(fmt.Sprintf("{completions: 4, completionMode: %s, podReplacementPolicy: %s}", pick(w, "Indexed", "NonIndexed"), pick(w, "Failed", "TerminatingOrFailed")), "")
	return func() {
		change(w, jobKind.named("work"), "", func(job *batchv1.Job) {
			job.Spec.Parallelism, job.Spec.Suspend = ptr.To(pick[int32](w, 0, 1, 4)), ptr.To(w.random.Of("test").IntN(3) == 0)
		})
	}
}
