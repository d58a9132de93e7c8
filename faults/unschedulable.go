package faults

import (
	"github.com/squall/squall/internal/aim"
	"github.com/squall/squall/internal/levers"
)

var unschedulable = kind{
	name: Unschedulable, family: familyPod, sticks: true,
	summary: "No node fits a pod, so it stays Pending with PodScheduled=False.",
	takes:   selectsObjects + counted,
	check:   onlyResources(pods.Resource),
	arm: func(in *injection) {
		in.obstruct(levers.Scheduling, "fits on no node")
		in.onClose = append(in.onClose, in.world.Reschedule)
	},
	at: func(s aim.Site) (first, later []Fault) {
		if s.Type != aim.PodStart || s.Pod.Spec.NodeName != "" {
			return nil, nil
		}
		return obstructing(s)
	},
}
