package faults

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/squall/squall/sim/trace"
)

var nodes = trace.Ref{Resource: "nodes"}

// factRestored ends what a node fault's event began.
const factRestored = "node-restored"

// strikeNode hits one node: a selected one or, unless the match names the
// resource "nodes", the host of a selected pod. It spares the last usable node,
// since no operator can recover without one.
func (in *injection) strikeNode(hit func(node trace.Ref) bool) {
	brings := func(e *trace.Event) bool { return writesPodOrNode(e) || e.Name == factRestored }
	in.strike(0, brings, func() bool {
		candidates := in.selectedNodes()
		if len(candidates) == 0 {
			return false
		}
		usable := in.usableNodes()
		for _, name := range candidates {
			if len(usable) > 1 && slices.Contains(usable, name) {
				return hit(trace.Ref{Resource: nodes.Resource, Name: name})
			}
		}
		return false
	})
}

func (in *injection) selectedNodes() []string {
	var names []string
	if in.Match.Resource != nodes.Resource {
		for _, pod := range in.selectedPods(running) {
			names = append(names, pod.Spec.NodeName)
		}
		return names
	}
	for _, node := range in.world.List(nodes) {
		if in.Match.Object(refOf(nodes, node), node.GetLabels()) {
			names = append(names, node.GetName())
		}
	}
	return rotated(names, in.Skip)
}

func (in *injection) usableNodes() []string {
	// A lost node looks well for a while, so only the trace knows of it.
	taken := map[string]bool{}
	for _, e := range in.trace.Events {
		if e.Ref.Resource == nodes.Resource && (e.Type == trace.Fault || e.Name == factRestored) {
			taken[e.Ref.Name] = e.Type == trace.Fault
		}
	}
	var names []string
	for _, o := range in.world.List(nodes) {
		if node, ok := o.(*corev1.Node); ok && !taken[node.Name] && takesPods(node) {
			names = append(names, node.Name)
		}
	}
	return names
}

func takesPods(node *corev1.Node) bool {
	return !node.Spec.Unschedulable && !slices.ContainsFunc(node.Spec.Taints, func(t corev1.Taint) bool {
		return t.Effect != corev1.TaintEffectPreferNoSchedule
	})
}

func (in *injection) cordon(actor string, node trace.Ref, on bool) {
	in.insist(func() error {
		return in.change(actor, node, func(o trace.Object) { o.(*corev1.Node).Spec.Unschedulable = on })
	})
}

func (in *injection) restored(node trace.Ref) {
	in.world.Record(&trace.Event{Type: trace.Fact, Name: factRestored, Ref: node, Message: node.String() + " is back in service"})
}

// movablePods are those that a drain removes: a DaemonSet's would come straight back.
func (in *injection) movablePods(node trace.Ref) []*corev1.Pod {
	return in.livePods(func(pod *corev1.Pod) bool {
		for _, owner := range pod.OwnerReferences {
			if owner.Kind == "DaemonSet" {
				return false
			}
		}
		return pod.Spec.NodeName == node.Name
	})
}
