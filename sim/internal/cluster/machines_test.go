package cluster

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
)

func (w *world) taints(node string) []string {
	var taints []string
	for _, taint := range w.node(node).Spec.Taints {
		taints = append(taints, strings.TrimPrefix(taint.ToString(), "node.kubernetes.io/"))
	}
	return taints
}

func TestLostNodeIsMarkedEmptiedAndCollected(t *testing.T) {
	w := newWorld(t, Options{})
	w.addPod("p", withProgram+"nodeName: node-1")
	w.settle()
	assert.True(t, w.LoseNode("node-1"))
	assert.False(t, w.LoseNode("node-1"))
	assert.Equal(t, []string{"KILL"}, w.programs[0].signals)

	w.advance(45 * time.Second)
	assert.True(t, podReady(w.pod("p")), "nobody knows yet")
	w.advance(10 * time.Second)
	assert.False(t, podReady(w.pod("p")))
	assert.Equal(t, []string{"unreachable:NoSchedule", "unreachable:NoExecute"}, w.taints("node-1"))

	assert.Equal(t, 295*time.Second, w.settle().Truncate(time.Second))
	assert.True(t, deleting(w.pod("p")))
	assert.Equal(t, "Running running", summary(w.pod("p")))

	w.delete(nodeKind.ref("", "node-1"))
	assert.Equal(t, missingNodeQuarantine, w.settle().Truncate(time.Second))
	assert.Empty(t, w.pods())
	assert.Equal(t, "Failed running", w.lastPodState())

	assert.True(t, w.RestoreNode("node-1"))
	w.addPod("q", "nodeSelector: {kubernetes.io/hostname: node-1}")
	w.settle()
	assert.True(t, podReady(w.pod("q")))
	assert.False(t, w.RestoreNode("node-1"))
}

func TestRestoredNodeRestartsWhatItMay(t *testing.T) {
	w := newWorld(t, Options{})
	w.addPod("server", "nodeName: node-1")
	w.addPod("batch", never+"nodeName: node-1")
	w.settle()
	w.LoseNode("node-1")
	w.advance(2 * time.Minute)
	w.RestoreNode("node-1")
	assert.Less(t, w.settle(), 2*time.Second, "the evictions are called off")
	assert.Empty(t, w.taints("node-1"))
	assert.True(t, podReady(w.pod("server")))
	assert.Equal(t, "Failed Unknown:255", summary(w.pod("batch")))
}

func TestNothingIsEvictedWhenEveryNodeIsLost(t *testing.T) {
	w := newWorld(t, smallNodes("a"))
	w.addPod("p", "")
	w.settle()
	w.LoseNode("a")
	w.settle()
	assert.Equal(t, []string{"unreachable:NoSchedule"}, w.taints("a"))
	assert.False(t, deleting(w.pod("p")))
}

func TestDiskPressureKeepsPodsOff(t *testing.T) {
	w := newWorld(t, smallNodes("a"))
	assert.True(t, w.SetDiskPressure("a", true))
	assert.False(t, w.SetDiskPressure("a", true))
	assert.False(t, w.SetDiskPressure("unknown", true))
	w.settle()
	// As in the kubelet's eviction manager, a toleration does not help, and only priority does.
	w.addPod("pinned", "{nodeName: a, tolerations: [{operator: Exists}]}")
	w.addPod("critical", "{nodeName: a, priorityClassName: system-node-critical}")
	w.addPod("p", "")
	assert.Contains(t, w.placement("p"), "disk-pressure")
	assert.Equal(t, "Failed Evicted", summary(w.pod("pinned")))
	assert.True(t, podReady(w.pod("critical")))
	w.SetDiskPressure("a", false)
	assert.Equal(t, "a", w.placement("p"))
}

func TestNodeCreatedLaterGetsAKubelet(t *testing.T) {
	w := newWorld(t, Options{})
	w.addPod("p", "nodeSelector: {pool: extra}")
	w.settle()
	w.add(nodeKind, decode[corev1.Node](t, "metadata: {name: extra, labels: {pool: extra}}"))
	w.settle()
	assert.True(t, podReady(w.pod("p")))
}

// A kubelet that finds a pod's sandbox dead makes another, and runs the init containers again.
func TestReturningNodeKeepsOthersMarksAndStartsItsPodsOver(t *testing.T) {
	for _, policy := range []string{"Always", "OnFailure"} {
		t.Run(policy, func(t *testing.T) { startsOver(t, policy) })
	}
}

func startsOver(t *testing.T, policy string) {
	w := newWorld(t, Options{})
	w.addPod("p", "{nodeName: node-1, restartPolicy: "+policy+", initContainers: [{name: init, image: init}]}")
	w.settle()
	before := w.pod("p").Status.PodIP
	w.LoseNode("node-1")
	w.advance(time.Minute)
	change(w, nodeKind.ref("", "node-1"), "", func(n *corev1.Node) {
		n.Spec.Unschedulable, n.Spec.Taints = true, append(n.Spec.Taints, corev1.Taint{Key: "repair", Effect: corev1.TaintEffectNoSchedule})
	})
	w.RestoreNode("node-1")
	w.settle()
	assert.ElementsMatch(t, []string{"repair:NoSchedule", "unschedulable:NoSchedule"}, w.taints("node-1"))
	pod := w.pod("p")
	assert.True(t, podReady(pod))
	assert.NotEqual(t, before, pod.Status.PodIP)
	assert.Equal(t, []int32{1, 1}, []int32{pod.Status.InitContainerStatuses[0].RestartCount, pod.Status.ContainerStatuses[0].RestartCount})
}

// The reason and the condition are those of the kubelet's node shutdown manager.
func TestShutdownIsADisruptionThatAJobCanIgnore(t *testing.T) {
	w := newWorld(t, Options{})
	w.addJob("{backoffLimit: 0, podFailurePolicy: {rules: [{action: Ignore, onPodConditions: [{type: DisruptionTarget}]}]}}", "")
	w.advance(3 * time.Second)
	first := w.pods()[0]
	assert.True(t, w.ShutDownNode(first.Spec.NodeName, 30*time.Second))
	w.addPod("late", "nodeName: "+first.Spec.NodeName)
	w.advance(time.Minute)
	assert.Equal(t, "Failed Terminated Error:143", summary(w.pod(first.Name)))
	assert.Equal(t, "Failed NodeShutdown", summary(w.pod("late")))
	assert.Equal(t, "CompletionsReached +1 -0", jobSummary(w.job()))
}
