package history

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/squall/squall/sim/trace"
)

// Sidecar names the container that a fault injects. It sorts early, as a pod's statuses go by name.
const Sidecar = "added-proxy"

// SidecarOf returns a pod's injected container, or nil.
func SidecarOf(object trace.Object) *corev1.Container {
	pod, isPod := object.(*corev1.Pod)
	if !isPod {
		return nil
	}
	for _, containers := range [][]corev1.Container{pod.Spec.Containers, pod.Spec.InitContainers} {
		for i := range containers {
			if containers[i].Name == Sidecar {
				return &containers[i]
			}
		}
	}
	return nil
}
