package kinds

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	utilnet "k8s.io/utils/net"

	"github.com/squall/squall/sim/internal/podspec"
)

// validatePodStatus also keeps the class of service, which many writers leave out.
func validatePodStatus(c *checker, pod, old *corev1.Pod) {
	status, was := &pod.Status, &old.Status
	orDefault(&status.QOSClass, was.QOSClass)
	c.immutable(statusPath.Child("qosClass"), status.QOSClass, was.QOSClass)
	// The feature gates of these are off.
	status.ExtendedResourceClaimStatus = nil
	for _, list := range [][]corev1.ContainerStatus{status.InitContainerStatuses, status.ContainerStatuses} {
		for i := range list {
			list[i].AllocatedResourcesStatus = nil
		}
	}
	c.fixedAnnotations(pod.Annotations, old.Annotations)
	for i, condition := range status.Conditions {
		c.format(statusPath.Child("conditions").Index(i).Child("Type"), string(condition.Type), isQualifiedName)
		notNegative(c, statusPath.Child("conditions").Index(i).Child("observedGeneration"), &condition.ObservedGeneration)
	}
	c.optionalFormat(statusPath.Child("nominatedNodeName"), status.NominatedNodeName, isDNSSubdomain)
	notNegative(c, statusPath.Child("observedGeneration"), &status.ObservedGeneration)
	c.staysEnded("containerStatuses", status.ContainerStatuses, was.ContainerStatuses, &pod.Spec)
	c.staysEnded("initContainerStatuses", status.InitContainerStatuses, was.InitContainerStatuses, &pod.Spec)
	for i, claim := range status.ResourceClaimStatuses {
		at := statusPath.Child("resourceClaimStatuses").Index(i)
		if !slices.ContainsFunc(pod.Spec.ResourceClaims, func(wanted corev1.PodResourceClaim) bool { return wanted.Name == claim.Name }) {
			c.invalid(at.Child("name"), claim.Name, "must match the name of an entry in `spec.resourceClaims`")
		}
	}
	if !slices.Equal(status.PodIPs, was.PodIPs) {
		onePerFamily(c, statusPath.Child("podIPs"), status.PodIPs)
	}
	if len(status.HostIPs) > 0 && status.HostIPs[0].IP != status.HostIP {
		c.invalid(statusPath.Child("hostIPs").Index(0).Child("ip"), status.HostIPs[0].IP, "must be equal to `hostIP`")
	}
	if !slices.Equal(status.HostIPs, was.HostIPs) {
		onePerFamily(c, statusPath.Child("hostIPs"), status.HostIPs)
	}
}

func onePerFamily[A corev1.PodIP | corev1.HostIP](c *checker, list *field.Path, addresses []A) {
	var texts []string
	for i, address := range addresses {
		texts = append(texts, corev1.PodIP(address).IP)
		c.ip(list.Index(i), texts[i])
	}
	if len(texts) < 2 {
		return
	}
	dual, err := utilnet.IsDualStackIPStrings(texts)
	if err != nil {
		c.add(field.InternalError(list, err))
	}
	if !dual || len(texts) > 2 {
		c.invalid(list, addresses, "may specify no more than one IP for each IP family")
	}
}

// staysEnded refuses new life to a container that its restart policy would not start again.
func (c *checker) staysEnded(list string, statuses, old []corev1.ContainerStatus, spec *corev1.PodSpec) {
	if spec.RestartPolicy == corev1.RestartPolicyAlways {
		return
	}
	for i, before := range old {
		end := before.State.Terminated
		if end == nil || end.ExitCode != 0 && spec.RestartPolicy == corev1.RestartPolicyOnFailure ||
			slices.ContainsFunc(spec.InitContainers, func(c corev1.Container) bool { return c.Name == before.Name && podspec.IsSidecar(&c) }) {
			continue
		}
		if slices.ContainsFunc(statuses, func(s corev1.ContainerStatus) bool { return s.Name == before.Name && s.State.Terminated == nil }) {
			c.forbidden(statusPath.Child(list).Index(i).Child("state"), "may not be transitioned to non-terminated state")
		}
	}
}
