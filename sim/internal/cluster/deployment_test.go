package cluster

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/utils/ptr"

	"github.com/squall/squall/sim/trace"
)

func (w *world) addDeployment(spec, podSpec string) {
	d := &appsv1.Deployment{ObjectMeta: named("web"), Spec: *decode[appsv1.DeploymentSpec](w.t, spec)}
	d.Spec.Selector, d.Spec.Template = webSelector(), w.template(podSpec)
	w.add(deploymentKind, d)
}

func (w *world) deployment() *rollout {
	return &rollout{Deployment: get[*appsv1.Deployment](w.server, deploymentKind.named("web"))}
}

func (w *world) editDeployment(f func(*appsv1.DeploymentSpec)) {
	change(w, deploymentKind.named("web"), "", func(d *appsv1.Deployment) { f(&d.Spec) })
}

func (w *world) deployImage(image string) {
	w.editDeployment(func(s *appsv1.DeploymentSpec) { s.Template.Spec.Containers[0].Image = image })
}

func (w *world) readyImages() map[string]int {
	images := map[string]int{}
	for _, pod := range filter(w.pods(), podReady) {
		images[pod.Spec.Containers[0].Image]++
	}
	return images
}

// podCounts replays the writes, and returns the number of matching pods after each from the given one on.
func (w *world) podCounts(from int, match func(*corev1.Pod) bool) []int {
	matching := sets.New[string]()
	var counts []int
	for _, write := range w.writes {
		if pod, ok := write.Object.(*corev1.Pod); ok {
			if matching.Delete(pod.Name); write.Type != watch.Deleted && match(pod) {
				matching.Insert(pod.Name)
			}
		}
		counts = append(counts, len(matching))
	}
	return counts[from:]
}

func TestRollingUpdateKeepsItsBounds(t *testing.T) {
	for seed := range uint64(10) {
		w := unstartedWorld(t, Options{}, seed)
		require.NoError(t, w.Start())
		w.addDeployment("replicas: 8", "")
		assert.Less(t, w.settle(), 2*time.Second, "no progress deadline is left pending")
		from := len(w.writes)
		w.deployImage("web:2")
		w.settle()
		assert.Equal(t, map[string]int{"web:2": 8}, w.readyImages())
		assert.LessOrEqual(t, slices.Max(w.podCounts(from, podActive)), 10)
		assert.GreaterOrEqual(t, slices.Min(w.podCounts(from, func(pod *corev1.Pod) bool { return podReady(pod) && podActive(pod) })), 6)
		assert.Equal(t, rolledOutReason, w.deployment().progressReason())
		assert.Equal(t, "2", w.deployment().Annotations[revisionAnnotation])
		assert.EqualValues(t, 2, w.deployment().Generation)
	}
}

func TestRecreateWaitsForOldPods(t *testing.T) {
	w := newWorld(t, Options{})
	w.addDeployment("strategy: {type: Recreate}", withProgram)
	w.settle()
	w.deployImage("web:2")
	w.settle()
	assert.Equal(t, 1, slices.Max(w.podCounts(0, func(pod *corev1.Pod) bool { return !podEnded(pod) })))
	assert.Equal(t, map[string]int{"web:2": 1}, w.readyImages())
}

func TestStuckRolloutTimesOutScalesInProportionAndRollsBack(t *testing.T) {
	w := newWorld(t, Options{})
	w.addDeployment("{replicas: 10, strategy: {rollingUpdate: {maxSurge: 3, maxUnavailable: 2}}}", "")
	w.settle()
	w.editDeployment(func(s *appsv1.DeploymentSpec) { s.Template.Spec.NodeSelector = map[string]string{"no": "where"} })
	assert.Equal(t, 10*time.Minute, w.settle().Round(time.Minute))
	assert.Equal(t, timedOutReason, w.deployment().progressReason())

	w.editDeployment(func(s *appsv1.DeploymentSpec) { s.Replicas = ptr.To[int32](15) })
	w.settle()
	sizes := func() map[int]int32 {
		byRevision := map[int]int32{}
		for _, set := range list[*appsv1.ReplicaSet](w.server, replicaSetKind, "") {
			byRevision[revisionOf(set)] = sizeOf(set)
		}
		return byRevision
	}
	assert.Equal(t, map[int]int32{1: 11, 2: 7}, sizes())

	w.editDeployment(func(s *appsv1.DeploymentSpec) { s.Template.Spec.NodeSelector = nil })
	w.settle()
	assert.Equal(t, map[int]int32{3: 15, 2: 0}, sizes())
}

func TestPauseAndHistoryLimit(t *testing.T) {
	w := newWorld(t, Options{})
	w.addDeployment("{revisionHistoryLimit: 0, minReadySeconds: 20}", "")
	assert.Greater(t, w.settle(), 19*time.Second)
	w.editDeployment(func(s *appsv1.DeploymentSpec) { s.Paused = true })
	w.deployImage("web:2")
	w.settle()
	assert.Equal(t, map[string]int{"web:1": 1}, w.readyImages())
	w.editDeployment(func(s *appsv1.DeploymentSpec) { s.Paused = false })
	w.settle()
	assert.Equal(t, map[string]int{"web:2": 1}, w.readyImages())
	assert.Len(t, w.names(replicaSetKind), 1)
}

func TestReplicaSetAdoptsAndReleases(t *testing.T) {
	w := newWorld(t, Options{})
	w.add(replicaSetKind, &appsv1.ReplicaSet{ObjectMeta: named("web"), Spec: appsv1.ReplicaSetSpec{Selector: webSelector(), Template: w.template("")}})
	w.addPod("stray", "")
	w.settle()
	assert.Equal(t, []string{"stray"}, w.names(podKind))
	assert.Len(t, w.pod("stray").OwnerReferences, 1)
	change(w, podKind.named("stray"), "", func(pod *corev1.Pod) { pod.Labels = nil })
	w.settle()
	assert.Len(t, w.pods(), 2)
	assert.Empty(t, w.pod("stray").OwnerReferences)
}

func TestBudgetFollowsPodsAndEvictions(t *testing.T) {
	w := newWorld(t, Options{})
	w.addDeployment("replicas: 3", "")
	w.add(budgetKind, &policyv1.PodDisruptionBudget{ObjectMeta: named("web"), Spec: policyv1.PodDisruptionBudgetSpec{
		Selector: webSelector(), MaxUnavailable: ptr.To(intstr.FromInt32(1)),
	}})
	w.settle()
	pods := w.pods()
	require.NoError(t, w.server.Evict(trace.User, podKind.of(pods[0])))
	w.advance(500 * time.Millisecond)
	assert.True(t, apierrors.IsTooManyRequests(w.server.Evict(trace.User, podKind.of(pods[1]))))
	assert.Less(t, w.settle(), 2*time.Second)
	status := get[*policyv1.PodDisruptionBudget](w.server, budgetKind.named("web")).Status
	assert.Equal(t, []int32{3, 2, 3, 1}, []int32{status.ExpectedPods, status.DesiredHealthy, status.CurrentHealthy, status.DisruptionsAllowed})
	assert.Empty(t, status.DisruptedPods)
}
