package kinds

import (
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/squall/squall/sim/trace"
)

var handlerPath = field.NewPath("handler")

var runtimeClassRules = rules[*nodev1.RuntimeClass]{
	validate: func(c *checker, class *nodev1.RuntimeClass) {
		c.format(handlerPath, class.Handler, isDNSLabel)
		c.resources(field.NewPath("overhead"), &corev1.ResourceRequirements{Limits: valueOf(class.Overhead).PodFixed}, c.containerResourceName)
		at, scheduling := field.NewPath("scheduling"), valueOf(class.Scheduling)
		c.labels(at.Child("nodeSelector"), scheduling.NodeSelector)
		var seen []corev1.Toleration
		for i, toleration := range scheduling.Tolerations {
			c.toleration(at.Child("tolerations", "tolerations").Index(i), &toleration)
			if toleration.TolerationSeconds = nil; seenBefore(&seen, toleration) {
				c.duplicate(at.Child("tolerations").Index(i), toleration)
			}
		}
	},
	validateUpdate: func(c *checker, class, old *nodev1.RuntimeClass) {
		c.immutable(handlerPath, class.Handler, old.Handler)
	},
}

// applyRuntimeClass is the RuntimeClass plugin: the class gives a new pod its overhead and its place.
func applyRuntimeClass(spec *corev1.PodSpec, cluster Reader) error {
	name := valueOf(spec.RuntimeClassName)
	if name == "" {
		return nil
	}
	class, found := cluster.Get(trace.Ref{Group: nodev1.GroupName, Resource: "runtimeclasses", Name: name}).(*nodev1.RuntimeClass)
	if !found {
		return fmt.Errorf("pod rejected: RuntimeClass %q not found", name)
	}
	if class.Overhead != nil {
		if len(spec.Overhead) > 0 && !same(spec.Overhead, class.Overhead.PodFixed) {
			return errors.New("pod rejected: Pod's Overhead doesn't match RuntimeClass's defined Overhead")
		}
		spec.Overhead = class.Overhead.PodFixed.DeepCopy()
	}
	scheduling := valueOf(class.Scheduling.DeepCopy())
	for _, key := range sortedKeys(scheduling.NodeSelector) {
		wanted := scheduling.NodeSelector[key]
		if addMissingLabel(&spec.NodeSelector, key, wanted); spec.NodeSelector[key] != wanted {
			return fmt.Errorf("conflict: runtimeClass.scheduling.nodeSelector[%s] = %s; pod.spec.nodeSelector[%[1]s] = %[3]s", key, wanted, spec.NodeSelector[key])
		}
	}
	for _, toleration := range scheduling.Tolerations {
		if !slices.ContainsFunc(spec.Tolerations, func(t corev1.Toleration) bool { return same(t, toleration) }) {
			spec.Tolerations = append(spec.Tolerations, toleration)
		}
	}
	return nil
}

func overheadIsTheClasses(spec *corev1.PodSpec, cluster Reader) error {
	class, _ := cluster.Get(trace.Ref{Group: nodev1.GroupName, Resource: "runtimeclasses", Name: valueOf(spec.RuntimeClassName)}).(*nodev1.RuntimeClass)
	if spec.Overhead != nil && valueOf(class).Overhead == nil {
		return errors.New("pod rejected: Pod Overhead set without corresponding RuntimeClass defined Overhead")
	}
	return nil
}
