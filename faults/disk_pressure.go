package faults

import "github.com/squall/squall/sim/trace"

var diskPressure = kind{
	name: DiskPressure, family: familyNode, weight: 1, sticks: true,
	summary: "A node runs short of disk: it reports DiskPressure and takes no new pods.",
	takes:   selectsObjects + "skip",
	check:   onlyResources(pods.Resource, nodes.Resource),
	arm: func(in *injection) {
		in.strikeNode(func(node trace.Ref) bool {
			if !in.world.SetDiskPressure(node.Name, true) {
				return false
			}
			in.fired(trace.Event{Ref: node}, "%s is short of disk %s", node, in.lasting())
			in.onClose = append(in.onClose, func() {
				in.world.SetDiskPressure(node.Name, false)
				in.restored(node)
			})
			return true
		})
	},
	aim: func(d *draw) (Fault, bool) {
		f, ok := d.host(DiskPressure)
		f.For = d.seconds(30, 120, 300)
		return f, ok
	},
}
