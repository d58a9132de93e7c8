// Package podspec reads pod specs, for admission, the scheduler and the kubelet.
package podspec

import (
	"iter"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
)

// Containers yields the init containers, then the regular ones.
func Containers(spec *corev1.PodSpec) iter.Seq[*corev1.Container] {
	return func(yield func(*corev1.Container) bool) {
		for _, containers := range [...][]corev1.Container{spec.InitContainers, spec.Containers} {
			for i := range containers {
				if !yield(&containers[i]) {
					return
				}
			}
		}
	}
}

// IsSidecar reports whether an init container keeps running beside the regular ones.
func IsSidecar(init *corev1.Container) bool {
	return ptr.Deref(init.RestartPolicy, "") == corev1.ContainerRestartPolicyAlways
}

// AffinityTerms are all the terms of a pod's affinity and anti-affinity to other pods.
func AffinityTerms(spec *corev1.PodSpec) (terms []corev1.PodAffinityTerm) {
	if spec.Affinity == nil {
		return nil
	}
	for _, rules := range []*corev1.PodAffinity{spec.Affinity.PodAffinity, (*corev1.PodAffinity)(spec.Affinity.PodAntiAffinity)} {
		if rules == nil {
			continue
		}
		terms = append(terms, rules.RequiredDuringSchedulingIgnoredDuringExecution...)
		for _, weighted := range rules.PreferredDuringSchedulingIgnoredDuringExecution {
			terms = append(terms, weighted.PodAffinityTerm)
		}
	}
	return terms
}
