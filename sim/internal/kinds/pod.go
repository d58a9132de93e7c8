package kinds

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/squall/squall/sim/internal/podspec"
)

var podRules = rules[*corev1.Pod]{
	defaults:       defaultPod,
	podSpec:        func(pod *corev1.Pod) *corev1.PodSpec { return &pod.Spec },
	admit:          admitPod,
	approve:        approvePod,
	prepareCreate:  preparePod,
	validate:       validateNewPod,
	validateUpdate: validatePodUpdate,
	validateStatus: validatePodStatus,
	columns:        podColumns,
	fields: map[string]func(*corev1.Pod) string{
		"spec.nodeName":            func(p *corev1.Pod) string { return p.Spec.NodeName },
		"spec.restartPolicy":       func(p *corev1.Pod) string { return string(p.Spec.RestartPolicy) },
		"spec.schedulerName":       func(p *corev1.Pod) string { return p.Spec.SchedulerName },
		"spec.serviceAccountName":  func(p *corev1.Pod) string { return p.Spec.ServiceAccountName },
		"spec.hostNetwork":         func(p *corev1.Pod) string { return strconv.FormatBool(p.Spec.HostNetwork) },
		"status.phase":             func(p *corev1.Pod) string { return string(p.Status.Phase) },
		"status.podIP":             func(p *corev1.Pod) string { return p.Status.PodIP },
		"status.nominatedNodeName": func(p *corev1.Pod) string { return p.Status.NominatedNodeName },
	},
}

var podTemplateRules = rules[*corev1.PodTemplate]{
	defaults: func(t *corev1.PodTemplate) { defaultPodSpec(&t.Template.Spec) },
	podSpec:  func(t *corev1.PodTemplate) *corev1.PodSpec { return &t.Template.Spec },
	validate: func(c *checker, t *corev1.PodTemplate) { c.podTemplate(field.NewPath("template"), &t.Template) },
}

func preparePod(pod *corev1.Pod) {
	resolveLabelKeys(pod)
	adoptAppArmorAnnotations(pod)
	pod.Status = corev1.PodStatus{Phase: corev1.PodPending, QOSClass: qosClass(&pod.Spec)}
	if len(pod.Spec.SchedulingGates) > 0 {
		pod.Status.Conditions = []corev1.PodCondition{{
			Type: corev1.PodScheduled, Status: corev1.ConditionFalse, LastTransitionTime: pod.CreationTimestamp,
			Reason: corev1.PodReasonSchedulingGated, Message: "Scheduling is blocked due to non-empty scheduling gates",
		}}
	}
}

func qosClass(spec *corev1.PodSpec) corev1.PodQOSClass {
	anySet, allFixed := false, true
	weigh := func(resources *corev1.ResourceRequirements) {
		for _, name := range []corev1.ResourceName{corev1.ResourceCPU, corev1.ResourceMemory} {
			request, limit := resources.Requests[name], resources.Limits[name]
			anySet = anySet || request.Sign() > 0 || limit.Sign() > 0
			allFixed = allFixed && limit.Sign() > 0 && limit.Cmp(request) == 0
		}
	}
	if spec.Resources != nil {
		weigh(spec.Resources)
	} else {
		for container := range podspec.Containers(spec) {
			weigh(&container.Resources)
		}
	}
	switch {
	case !anySet:
		return corev1.PodQOSBestEffort
	case allFixed:
		return corev1.PodQOSGuaranteed
	}
	return corev1.PodQOSBurstable
}

func validateNewPod(c *checker, pod *corev1.Pod) {
	validatePod(c, pod)
	c.profilesAgree(specPath, pod.Annotations, &pod.Spec)
	if len(pod.Spec.EphemeralContainers) > 0 {
		c.forbidden(specPath.Child("ephemeralContainers"), "cannot be set on create; use the ephemeralcontainers updates instead")
	}
	if pod.Spec.NodeName != "" && len(pod.Spec.SchedulingGates) > 0 {
		c.forbidden(specPath.Child("nodeName"), "cannot be set until all schedulingGates have been cleared")
	}
}

func validatePod(c *checker, pod *corev1.Pod) {
	c.podAnnotations(annotationsPath, pod.Annotations, &pod.Spec)
	c.podSpec(specPath, &pod.Spec)
	for i := range pod.Spec.Volumes {
		c.ephemeralClaimName(specPath.Child("volumes").Index(i), &pod.Spec.Volumes[i], pod)
		for j, source := range valueOf(pod.Spec.Volumes[i].Projected).Sources {
			if source.ServiceAccountToken != nil && pod.Spec.ServiceAccountName == "" {
				c.forbidden(specPath.Child("volumes").Index(i).Child("projected", "sources").Index(j).Child("serviceAccountToken"), "must not be specified when serviceAccountName is not set")
			}
		}
	}
	trimmed := func(list string, containers []corev1.Container) {
		for i := range containers {
			if image := containers[i].Image; image != strings.TrimSpace(image) {
				c.invalid(specPath.Child(list).Index(i).Child("image"), image, "must not have leading or trailing whitespace")
			}
		}
	}
	trimmed("containers", pod.Spec.Containers)
	trimmed("initContainers", pod.Spec.InitContainers)
}

const podSpecIsFixed = "pod updates may not change fields other than `spec.containers[*].image`," +
	"`spec.initContainers[*].image`,`spec.activeDeadlineSeconds`," +
	"`spec.tolerations` (only additions to existing tolerations)," +
	"`spec.terminationGracePeriodSeconds` (allow it to be set to 1 if it was previously negative)"

func validatePodUpdate(c *checker, pod, old *corev1.Pod) {
	c.fixedAnnotations(pod.Annotations, old.Annotations)
	if same(&pod.Spec, &old.Spec) {
		c.podAnnotations(annotationsPath, pod.Annotations, &pod.Spec)
		return
	}
	validatePod(c, pod)
	spec, was := &pod.Spec, &old.Spec
	if !c.sameContainers(specPath.Child("containers"), spec.Containers, was.Containers) ||
		!c.sameContainers(specPath.Child("initContainers"), spec.InitContainers, was.InitContainers) ||
		!c.deadlineUpdate(spec.ActiveDeadlineSeconds, was.ActiveDeadlineSeconds) {
		return
	}
	for _, toleration := range was.Tolerations {
		if !slices.ContainsFunc(spec.Tolerations, func(t corev1.Toleration) bool { return t.MatchToleration(&toleration) }) {
			c.forbidden(specPath.Child("tolerations"), "existing toleration can not be modified except its tolerationSeconds")
			break
		}
	}
	for i, gate := range spec.SchedulingGates {
		if !slices.Contains(was.SchedulingGates, gate) {
			c.forbidden(specPath.Child("schedulingGates").Index(i).Child("name"),
				fmt.Sprintf("only deletion is allowed, but found new scheduling gate '%s'", gate.Name))
		}
	}
	if len(was.SchedulingGates) > 0 {
		c.onlyNarrowed(spec, was)
	}
	if !same(withoutAllowedChanges(spec, was), was) {
		c.forbidden(specPath, podSpecIsFixed)
	}
}

// sameContainers says whether the lists can be compared item by item.
func (c *checker) sameContainers(at *field.Path, containers, old []corev1.Container) bool {
	if len(containers) != len(old) {
		c.forbidden(at, "pod updates may not add or remove containers")
		return false
	}
	for i := range containers {
		c.present(at.Index(i).Child("image"), containers[i].Image)
	}
	return true
}

// deadlineUpdate says whether the remaining checks should run.
func (c *checker) deadlineUpdate(seconds, old *int64) bool {
	at := specPath.Child("activeDeadlineSeconds")
	switch {
	case seconds == nil && old != nil:
		c.invalid(at, seconds, "must not update from a positive integer to nil value")
	case seconds == nil:
	case *seconds < 0 || *seconds > math.MaxInt32:
		c.invalid(at, *seconds, validation.InclusiveRangeError(0, math.MaxInt32))
		return false
	case old != nil && *seconds > *old:
		c.invalid(at, *seconds, "must be less than or equal to previous value")
		return false
	}
	return true
}

// withoutAllowedChanges copies spec with every change that an update may make undone.
func withoutAllowedChanges(spec, was *corev1.PodSpec) *corev1.PodSpec {
	rest := spec.DeepCopy()
	for i := range rest.Containers {
		rest.Containers[i].Image = was.Containers[i].Image
	}
	for i := range rest.InitContainers {
		rest.InitContainers[i].Image = was.InitContainers[i].Image
	}
	rest.ActiveDeadlineSeconds, rest.Tolerations, rest.SchedulingGates = was.ActiveDeadlineSeconds, was.Tolerations, was.SchedulingGates
	// A gated pod may still narrow where it will run.
	if len(was.SchedulingGates) > 0 {
		rest.NodeSelector = was.NodeSelector
		affinity := valueOf(rest.Affinity)
		affinity.NodeAffinity = valueOf(was.Affinity).NodeAffinity
		if same(affinity, valueOf(was.Affinity)) {
			rest.Affinity = was.Affinity
		}
	}
	return rest
}
