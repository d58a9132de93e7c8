package faults

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/squall/squall/internal/aim"
	"github.com/squall/squall/internal/levers"
)

var initCrash = kind{
	name: InitCrash, family: familyPod, sticks: true,
	summary: "An init container exits with an error: the pod fails or crash-loops, as its restart policy says.",
	takes:   selectsObjects + counted + "container",
	check:   onlyResources(pods.Resource),
	arm:     func(in *injection) { in.obstruct(levers.InitContainer, "has an init container that crashes") },
	at: func(s aim.Site) (first, later []Fault) {
		if s.Type != aim.PodStart {
			return nil, nil
		}
		for _, container := range s.Pod.Spec.InitContainers {
			long, short := obstructing(s)
			for _, f := range long {
				f.Container = container.Name
				first = append(first, f)
			}
			if container.Name == lastInit(s.Pod) {
				later = short
			}
		}
		return first, later
	},
}

// lastInit names the init container to crash if the fault names none. An operator puts its own first and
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
