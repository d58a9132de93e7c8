package kinds

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"

	"github.com/squall/squall/sim/trace"
)

// systemPriorities are the classes that every cluster has.
var systemPriorities = map[string]int32{
	"system-cluster-critical": 2_000_000_000,
	"system-node-critical":    2_000_001_000,
}

// admitPod is the LimitRanger, Priority, DefaultTolerationSeconds and RuntimeClass plugins.
func admitPod(pod, old *corev1.Pod, cluster Reader) error {
	tolerateBriefly(&pod.Spec, corev1.TaintNodeNotReady)
	tolerateBriefly(&pod.Spec, corev1.TaintNodeUnreachable)
	if old == nil {
		applyLimitDefaults(pod, cluster)
		return cmp.Or(resolvePriority(&pod.Spec, cluster), applyRuntimeClass(&pod.Spec, cluster))
	}
	if old.Spec.Priority != nil {
		orPoint(&pod.Spec.Priority, *old.Spec.Priority)
	}
	if old.Spec.PreemptionPolicy != nil {
		orPoint(&pod.Spec.PreemptionPolicy, *old.Spec.PreemptionPolicy)
	}
	return nil
}

func approvePod(pod, old *corev1.Pod, cluster Reader) error {
	if old != nil {
		return nil
	}
	return cmp.Or(podWithinLimits(pod, cluster), meetsPodSecurity(pod, cluster), overheadIsTheClasses(&pod.Spec, cluster))
}

func tolerateBriefly(spec *corev1.PodSpec, taint string) {
	covers := func(t corev1.Toleration) bool {
		return (t.Key == taint || t.Key == "") && (t.Effect == corev1.TaintEffectNoExecute || t.Effect == "")
	}
	if !slices.ContainsFunc(spec.Tolerations, covers) {
		spec.Tolerations = append(spec.Tolerations, corev1.Toleration{
			Key: taint, Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoExecute, TolerationSeconds: new(int64(300)),
		})
	}
}

func resolvePriority(spec *corev1.PodSpec, cluster Reader) error {
	value, found := systemPriorities[spec.PriorityClassName]
	policy := corev1.PreemptLowerPriority
	for _, object := range cluster.List(trace.Ref{Group: schedulingv1.GroupName, Resource: "priorityclasses"}) {
		class := object.(*schedulingv1.PriorityClass)
		if class.Name == spec.PriorityClassName || spec.PriorityClassName == "" && class.GlobalDefault {
			spec.PriorityClassName, value, policy, found = class.Name, class.Value, valueOf(class.PreemptionPolicy), true
			break
		}
	}
	switch {
	case !found && spec.PriorityClassName != "":
		return fmt.Errorf("no PriorityClass with name %s was found", spec.PriorityClassName)
	case spec.Priority != nil && *spec.Priority != value:
		return fmt.Errorf("the integer value of priority (%d) must not be provided in pod spec; "+
			"priority admission controller computed %d from the given PriorityClass name", *spec.Priority, value)
	case spec.PreemptionPolicy != nil && *spec.PreemptionPolicy != policy:
		return fmt.Errorf("the string value of PreemptionPolicy (%s) must not be provided in pod spec; "+
			"priority admission controller computed %s from the given PriorityClass name", *spec.PreemptionPolicy, policy)
	}
	spec.Priority, spec.PreemptionPolicy = &value, &policy
	return nil
}
