package faults

import (
	"time"

	"github.com/squall/squall/internal/aim"
	"github.com/squall/squall/sim/trace"
)

var diskPressure = kind{
	name: DiskPressure, family: familyNode, sticks: true,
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
	at: func(s aim.Site) (first, later []Fault) {
		if s.Type != aim.PodRun {
			return nil, nil
		}
		return nil, list(from(s.Moment, Fault{Match: s.Match, For: 2 * time.Minute}))
	},
}
