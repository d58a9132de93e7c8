package podspec

import (
	"maps"

	corev1 "k8s.io/api/core/v1"
)

// Requests is the room that the pod takes on a node, overhead included.
func Requests(spec *corev1.PodSpec) corev1.ResourceList {
	total := ContainerRequests(spec)
	if spec.Resources != nil {
		maps.Copy(total, spec.Resources.Requests)
	}
	Add(total, spec.Overhead)
	return total
}

// Limits is the most that the pod may use of each resource that it has a limit on.
func Limits(spec *corev1.PodSpec) corev1.ResourceList {
	total := peak(spec, func(c *corev1.Container) corev1.ResourceList { return c.Resources.Limits })
	if spec.Resources != nil {
		maps.Copy(total, spec.Resources.Limits)
	}
	for name, quantity := range spec.Overhead {
		if _, limited := total[name]; limited {
			Add(total, corev1.ResourceList{name: quantity})
		}
	}
	return total
}

// SharesResources reports whether the pod has requests or limits of its own.
func SharesResources(spec *corev1.PodSpec) bool {
	return spec.Resources != nil && len(spec.Resources.Requests)+len(spec.Resources.Limits) > 0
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
