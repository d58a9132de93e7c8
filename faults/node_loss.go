package faults

import (
	"time"

	"github.com/squall/squall/internal/aim"
	"github.com/squall/squall/sim/trace"
)

var nodeLoss = kind{
	name: NodeLoss, family: familyNode, once: true,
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
	at: func(s aim.Site) (first, later []Fault) {
		if s.Type != aim.PodRun {
			return nil, nil
		}
		// A run is not healed while a window is open.
		away := func(d time.Duration) Fault { return from(s.Moment, Fault{Match: s.Match, Down: d, For: d}) }
		// Long enough for evictions, for NotReady alone, or too short to be noticed.
		return list(away(7 * time.Minute)), list(away(90*time.Second), away(20*time.Second))
	},
}
