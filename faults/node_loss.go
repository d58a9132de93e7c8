package faults

import "github.com/squall/squall/sim/trace"

var nodeLoss = kind{
	name: NodeLoss, family: familyNode, weight: 2, once: true,
	summary: "A node dies with no notice. Its pods look well until the cluster finds out.",
	takes:   selectsObjects + "skip down",
	check:   onlyResources(pods.Resource, nodes.Resource),
	arm: func(in *injection) {
		in.strikeNode(func(node trace.Ref) bool {
			if !in.world.LoseNode(node.Name) {
				return false
			}
			in.fired(trace.Event{Ref: node}, "%s dies with no notice", node)
			in.undoAfter(in.Down, func() {
				in.world.RestoreNode(node.Name)
				in.restored(node)
			})
			return true
		})
	},
	aim: func(d *draw) (Fault, bool) {
		f, ok := d.host(NodeLoss)
		// Too short to be noticed, long enough for NotReady, or for evictions too.
		f.Down = d.seconds(20, 90, 420)
		f.For = f.Down // a run is not healed while a window is open
		return f, ok
	},
}
