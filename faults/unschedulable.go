package faults

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/squall/squall/internal/levers"
)

var unschedulable = kind{
	name: Unschedulable, family: familyPod, weight: 3, sticks: true,
	summary: "No node fits a pod, so it stays Pending with PodScheduled=False.",
	takes:   selectsObjects + counted,
	check:   onlyResources(pods.Resource),
	arm: func(in *injection) {
		in.obstruct(levers.Scheduling, "fits on no node")
		in.onClose = append(in.onClose, in.world.Reschedule)
	},
	aim: func(d *draw) (Fault, bool) {
		return d.obstacle(Unschedulable, func(pod *corev1.Pod) bool { return pod.Spec.NodeName == "" })
	},
}
