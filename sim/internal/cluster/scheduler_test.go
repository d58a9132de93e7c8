package cluster

import (
	"cmp"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/squall/squall/internal/levers"
)

func (w *world) placement(pod string) string {
	w.settle()
	return cmp.Or(w.pod(pod).Spec.NodeName, podCondition(&w.pod(pod).Status, corev1.PodScheduled).Message)
}

func TestPlacement(t *testing.T) {
	const term = "requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: zone, labelSelector: {matchLabels: {app: web}}}]"
	const port = "containers: [{name: main, image: web, ports: [{containerPort: 80, hostPort: 80}]}]\n"
	const onA, none = "nodeSelector: {zone: a}\n", "0/2 nodes are available: "
	const elsewhere = ", 1 node(s) didn't match Pod's node affinity/selector"
	for name, c := range map[string]struct{ neighbour, spec, want string }{
		"selector":      {"", "nodeSelector: {zone: b}", "b"},
		"no match":      {"", "nodeSelector: {zone: c}", none + "2 node(s) didn't match Pod's node affinity/selector."},
		"evenly":        {onA, "", "b"},
		"preference":    {onA, "affinity: {nodeAffinity: {preferredDuringSchedulingIgnoredDuringExecution: [{weight: 1, preference: {matchExpressions: [{key: zone, operator: In, values: [a]}]}}]}}", "a"},
		"full":          {onA + twoCPUs, onA + twoCPUs, none + "1 Insufficient cpu" + elsewhere + "."},
		"host port":     {onA + port, onA + port, none + "1 node(s) didn't have free ports for the requested pod ports" + elsewhere + "."},
		"affinity":      {onA, "affinity: {podAffinity: {" + term + "}}", "a"},
		"anti-affinity": {onA, onA + "affinity: {podAntiAffinity: {" + term + "}}", none + elsewhere[2:] + ", 1 node(s) didn't match pod anti-affinity rules."},
		"repelled":      {onA + "affinity: {podAntiAffinity: {" + term + "}}", onA, none + elsewhere[2:] + ", 1 node(s) didn't satisfy existing pods anti-affinity rules."},
		"spread": {onA, onA + "topologySpreadConstraints: [{maxSkew: 1, topologyKey: zone, whenUnsatisfiable: DoNotSchedule, nodeAffinityPolicy: Ignore, labelSelector: {matchLabels: {app: web}}}]",
			none + elsewhere[2:] + ", 1 node(s) didn't match pod topology spread constraints."},
		"missing claim": {"", "volumes: [{name: v, persistentVolumeClaim: {claimName: data}}]", none + `persistentvolumeclaim "data" not found.`},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, smallNodes("a", "b"))
			if c.neighbour != "" {
				w.addPod("neighbour", c.neighbour)
				w.settle()
			}
			w.addPod("p", c.spec)
			assert.Equal(t, c.want, w.placement("p"))
			if c.neighbour != "" && strings.HasPrefix(c.want, none) {
				w.delete(podKind.named("neighbour"))
				assert.Equal(t, "a", w.placement("p"))
			}
		})
	}
}

func TestTaintsCordonsAndGates(t *testing.T) {
	w := newWorld(t, smallNodes("a"))
	setNode := func(spec string) {
		change(w, nodeKind.ref("", "a"), "", func(n *corev1.Node) { n.Spec = *decode[corev1.NodeSpec](t, spec) })
	}
	setNode("unschedulable: true")
	w.addPod("p", "schedulingGates: [{name: wait}]")
	w.settle()
	assert.Equal(t, corev1.PodReasonSchedulingGated, w.pod("p").Status.Conditions[0].Reason)
	change(w, podKind.named("p"), "", func(pod *corev1.Pod) { pod.Spec.SchedulingGates = nil })
	assert.Equal(t, "0/1 nodes are available: 1 node(s) were unschedulable.", w.placement("p"))
	setNode("taints: [{key: gpu, value: large, effect: NoSchedule}]")
	assert.Equal(t, "0/1 nodes are available: 1 node(s) had untolerated taint {gpu: large}.", w.placement("p"))
	change(w, podKind.named("p"), "", func(pod *corev1.Pod) {
		pod.Spec.Tolerations = append(pod.Spec.Tolerations, corev1.Toleration{Key: "gpu", Operator: corev1.TolerationOpExists})
	})
	assert.Equal(t, "a", w.placement("p"))
}

func TestRetryAfterASchedulingFault(t *testing.T) {
	w := newWorld(t, smallNodes("a"))
	w.obstacles[levers.Scheduling] = true
	w.addPod("p", "")
	assert.Contains(t, w.placement("p"), "0/1 nodes are available")
	clear(w.obstacles)
	w.Retry()
	assert.Equal(t, "a", w.placement("p"))
}

func TestBacklogDrainsInLinearWork(t *testing.T) {
	timers := func(pods int) float64 {
		w := newWorld(t, smallNodes("a", "b"))
		for i := range pods {
			w.addPod(fmt.Sprint("p", i), never+twoCPUs, RunForAnnotation, "1s")
		}
		w.settle()
		require.EqualValues(t, pods, count(w.pods(), func(pod *corev1.Pod) bool { return pod.Status.Phase == corev1.PodSucceeded }))
		return float64(w.queued)
	}
	assert.Less(t, timers(200)/timers(20), 11.0)
}

func TestUnmodelledScheduling(t *testing.T) {
	w := newWorld(t, smallNodes("a"))
	w.addPod("gang", "schedulerName: volcano")
	w.addPod("low", twoCPUs)
	w.settle()
	assert.Equal(t, []string{`the scheduler "volcano"`}, w.reported())
	w.addPod("equal", twoCPUs)
	w.settle()
	assert.Empty(t, w.reported())
	w.addPod("high", "priorityClassName: system-cluster-critical\n"+twoCPUs)
	w.settle()
	assert.Equal(t, []string{"preemption of pods by priority"}, w.reported())
}
