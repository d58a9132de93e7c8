// Package podspec works out what a pod asks for, for the scheduler, the kubelet and admission.
package podspec

import (
	"maps"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
)

// IsSidecar reports whether an init container keeps running beside the regular ones.
func IsSidecar(init *corev1.Container) bool {
	return ptr.Deref(init.RestartPolicy, "") == corev1.ContainerRestartPolicyAlways
}

// Requests is the room that the pod takes on a node, overhead included.
func Requests(spec *corev1.PodSpec) corev1.ResourceList {
	total := ContainerRequests(spec)
	if spec.Resources != nil {
		maps.Copy(total, spec.Resources.Requests)
	}
	Add(total, spec.Overhead)
	return total
}

// ContainerRequests is the most that the pod's containers request at any one time.
func ContainerRequests(spec *corev1.PodSpec) corev1.ResourceList {
	return peak(spec, func(c *corev1.Container) corev1.ResourceList { return c.Resources.Requests })
}

// peak is the larger of the running pod and its costliest init step. A sidecar
// counts from its start onwards.
func peak(spec *corev1.PodSpec, of func(*corev1.Container) corev1.ResourceList) corev1.ResourceList {
	running, starting := corev1.ResourceList{}, corev1.ResourceList{}
	for i := range spec.InitContainers {
		if c := &spec.InitContainers[i]; IsSidecar(c) {
			Add(running, of(c))
		} else {
			step := maps.Clone(running)
			Add(step, of(c))
			raise(starting, step)
		}
	}
	for i := range spec.Containers {
		Add(running, of(&spec.Containers[i]))
	}
	raise(running, starting)
	return running
}

// Add adds more to total. It changes no quantity in place, so lists may share them.
func Add(total, more corev1.ResourceList) {
	for name, quantity := range more {
		sum := quantity.DeepCopy()
		if old, ok := total[name]; ok {
			sum = old.DeepCopy()
			sum.Add(quantity)
		}
		total[name] = sum
	}
}

func raise(list, floor corev1.ResourceList) {
	for name, quantity := range floor {
		if old, ok := list[name]; !ok || old.Cmp(quantity) < 0 {
			list[name] = quantity
		}
	}
}
