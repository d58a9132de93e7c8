package cluster

import (
	"errors"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/squall/squall/sim/trace"
)

// nodeGracePeriod is how long a kubelet may be silent before its node is marked.
const nodeGracePeriod = 50 * time.Second

// nodeLifecycle notices silent nodes, and turns node conditions into taints.
type nodeLifecycle struct {
	component
	queue   *queue[string]
	unready map[string]struct{}
}

func newNodeLifecycle(c component) observer {
	n := &nodeLifecycle{component: c, unready: map[string]struct{}{}}
	n.queue = newQueue(c, n.sync)
	c.machines.onSilence = func(name string) { n.queue.add(name) }
	return n
}

func (n *nodeLifecycle) observe(change *trace.Change) {
	if kindOf(change.Ref) != nodeKind {
		return
	}
	n.queue.add(change.Name)
	if old, node := states[*corev1.Node](change); (old != nil && nodeReady(old)) != (node != nil && nodeReady(node)) {
		// Whether any node is ready decides whether the others evict.
		n.queue.add(slices.Sorted(maps.Keys(n.unready))...)
	}
}

func (n *nodeLifecycle) sync(name string) (err error) {
	delete(n.unready, name)
	node := get[*corev1.Node](n.api, nodeKind.ref("", name))
	if node == nil {
		return nil
	}
	if n.machines.lost(name) && nodeConditionStatus(node, corev1.NodeReady) != corev1.ConditionUnknown {
		if due := n.machines.byName[name].lostAt.Add(nodeGracePeriod); !n.reached(due) {
			n.queue.at(name, due)
		} else if node, err = edit(n.component, nodeKind, "status", node, n.markUnknown); err != nil {
			return err
		}
	}
	if taints := n.taints(node); !same(taints, node.Spec.Taints) {
		if node, err = edit(n.component, nodeKind, "", node, func(node *corev1.Node) { node.Spec.Taints = taints }); err != nil {
			return err
		}
	}
	if nodeReady(node) {
		return nil
	}
	n.unready[name] = struct{}{}
	return n.markPodsUnready(name)
}

func (n *nodeLifecycle) markUnknown(node *corev1.Node) {
	for _, condition := range node.Status.Conditions {
		condition.Status, condition.Reason, condition.Message = corev1.ConditionUnknown, "NodeStatusUnknown", "Kubelet stopped posting node status."
		n.setNodeCondition(&node.Status, condition)
	}
}

var conditionTaints = []struct {
	key       string
	condition corev1.NodeConditionType
	status    corev1.ConditionStatus
}{
	{corev1.TaintNodeNotReady, corev1.NodeReady, corev1.ConditionFalse},
	{corev1.TaintNodeUnreachable, corev1.NodeReady, corev1.ConditionUnknown},
	{corev1.TaintNodeMemoryPressure, corev1.NodeMemoryPressure, corev1.ConditionTrue},
	{corev1.TaintNodeDiskPressure, corev1.NodeDiskPressure, corev1.ConditionTrue},
	{corev1.TaintNodePIDPressure, corev1.NodePIDPressure, corev1.ConditionTrue},
	{corev1.TaintNodeNetworkUnavailable, corev1.NodeNetworkUnavailable, corev1.ConditionTrue},
}

// taints returns a copy of the node's taints in line with its conditions.
func (n *nodeLifecycle) taints(node *corev1.Node) []corev1.Taint {
	taints := node.Spec.DeepCopy().Taints
	set := func(key string, effect corev1.TaintEffect, wanted bool) {
		switch i := slices.IndexFunc(taints, func(t corev1.Taint) bool { return t.Key == key && t.Effect == effect }); {
		case wanted && i < 0:
			taints = append(taints, corev1.Taint{Key: key, Effect: effect, TimeAdded: ptr.To(n.timestamp())})
		case !wanted && i >= 0:
			taints = slices.Delete(taints, i, i+1)
		}
	}
	set(corev1.TaintNodeUnschedulable, corev1.TaintEffectNoSchedule, node.Spec.Unschedulable)
	for _, t := range conditionTaints {
		holds := nodeConditionStatus(node, t.condition) == t.status
		set(t.key, corev1.TaintEffectNoSchedule, holds)
		if t.condition == corev1.NodeReady {
			// With every node down, the real controller suspects itself and evicts nothing.
			set(t.key, corev1.TaintEffectNoExecute, holds && slices.ContainsFunc(list[*corev1.Node](n.api, nodeKind, ""), nodeReady))
		}
	}
	return taints
}

// markPodsUnready speaks for a silent kubelet. A live one reports for itself.
func (n *nodeLifecycle) markPodsUnready(node string) error {
	if n.kubelet != nil && !n.machines.lost(node) {
		return nil
	}
	var errs []error
	for _, pod := range filter(getAll[*corev1.Pod](n.api, n.indexes.onNode.sorted(node)), podReady) {
		_, err := edit(n.component, podKind, "status", pod, func(pod *corev1.Pod) {
			ready := podCondition(&pod.Status, corev1.PodReady)
			ready.Status, ready.LastTransitionTime = corev1.ConditionFalse, n.timestamp()
		})
		errs = append(errs, err)
	}
	return errors.Join(errs...)
}
