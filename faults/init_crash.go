package faults

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/squall/squall/internal/levers"
)

var initCrash = kind{
	name: InitCrash, family: familyPod, weight: 9, sticks: true,
	summary: "An init container exits with an error: the pod fails or crash-loops, as its restart policy says.",
	takes:   selectsObjects + counted,
	check:   onlyResources(pods.Resource),
	arm:     func(in *injection) { in.obstruct(levers.InitContainer, "has an init container that crashes") },
	aim: func(d *draw) (Fault, bool) {
		return d.obstacle(InitCrash, func(pod *corev1.Pod) bool { return len(pod.Spec.InitContainers) > 0 })
	},
}

// lastInit names the init container to crash. An operator puts its own first and
// watches those, so it is a later one, a user's or an injected one, that goes unseen.
func lastInit(pod *corev1.Pod) string {
	name := ""
	for _, c := range pod.Spec.InitContainers {
		if sidecar := c.RestartPolicy != nil; !sidecar || name == "" {
			name = c.Name
		}
	}
	return name
}
