package kinds

import (
	"iter"
	"math"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/squall/squall/sim/internal/podspec"
)

func (c *checker) podTemplate(at *field.Path, template *corev1.PodTemplateSpec) {
	c.labels(at.Child("labels"), template.Labels)
	c.annotations(at.Child("annotations"), template.Annotations)
	c.podAnnotations(at.Child("annotations"), template.Annotations, &template.Spec)
	c.podSpec(at.Child("spec"), &template.Spec)
	c.profilesAgree(at.Child("spec"), template.Annotations, &template.Spec)
	c.refuse(at.Child("spec"), "ephemeral containers not allowed in pod template", given{"ephemeralContainers", len(template.Spec.EphemeralContainers) > 0})
}

// containersAt is podspec.Containers with the path of each.
func containersAt(at *field.Path, spec *corev1.PodSpec) iter.Seq2[*field.Path, *corev1.Container] {
	return func(yield func(*field.Path, *corev1.Container) bool) {
		i := 0
		for container := range podspec.Containers(spec) {
			path := at.Child("initContainers").Index(i)
			if i >= len(spec.InitContainers) {
				path = at.Child("containers").Index(i - len(spec.InitContainers))
			}
			if i++; !yield(path, container) {
				return
			}
		}
	}
}

func hasContainer(spec *corev1.PodSpec, name string) bool {
	for container := range podspec.Containers(spec) {
		if container.Name == name {
			return true
		}
	}
	return false
}

func (c *checker) podSpec(at *field.Path, spec *corev1.PodSpec) {
	volumes := c.volumes(at.Child("volumes"), spec.Volumes)
	c.resourceClaims(at.Child("resourceClaims"), spec.ResourceClaims)
	c.containers(at, spec, volumes)
	if spec.Resources != nil {
		c.podResources(at.Child("resources"), spec)
	}
	if spec.HostNetwork {
		c.hostNetworkPorts(at.Child("containers"), spec.Containers)
	}
	oneOf(c, at.Child("restartPolicy"), spec.RestartPolicy, corev1.RestartPolicyAlways, corev1.RestartPolicyOnFailure, corev1.RestartPolicyNever)
	oneOf(c, at.Child("dnsPolicy"), spec.DNSPolicy, corev1.DNSClusterFirstWithHostNet, corev1.DNSClusterFirst, corev1.DNSDefault, corev1.DNSNone)
	c.labels(at.Child("nodeSelector"), spec.NodeSelector)
	c.podSecurity(at.Child("securityContext"), spec)
	if spec.Affinity != nil {
		c.affinity(at.Child("affinity"), spec.Affinity)
	}
	c.dnsConfig(at.Child("dnsConfig"), spec)
	c.gates(at, spec)
	c.spreadConstraints(at.Child("topologySpreadConstraints"), spec.TopologySpreadConstraints)
	c.hostProcesses(at, spec)
	if !sharesHostUsers(spec) {
		c.userNamespace(at, spec)
	}
	c.optionalFormat(at.Child("serviceAccountName"), spec.ServiceAccountName, isDNSSubdomain)
	c.optionalFormat(at.Child("nodeName"), spec.NodeName, isDNSSubdomain)
	if seconds := spec.ActiveDeadlineSeconds; seconds != nil && (*seconds < 1 || *seconds > math.MaxInt32) {
		c.invalid(at.Child("activeDeadlineSeconds"), *seconds, validation.InclusiveRangeError(1, math.MaxInt32))
	}
	c.optionalFormat(at.Child("hostname"), spec.Hostname, isDNSLabel)
	c.optionalFormat(at.Child("subdomain"), spec.Subdomain, isDNSLabel)
	for i := range spec.Tolerations {
		c.toleration(at.Child("tolerations").Index(i), &spec.Tolerations[i])
	}
	for i, alias := range spec.HostAliases {
		c.ip(at.Child("hostAliases").Index(i).Child("ip"), alias.IP)
		c.formats(at.Child("hostAliases").Index(i).Child("hostnames"), alias.Hostnames, isDNSSubdomain)
	}
	c.optionalFormat(at.Child("priorityClassName"), spec.PriorityClassName, isDNSSubdomain)
	c.formatIfSet(at.Child("runtimeClassName"), spec.RuntimeClassName, isDNSSubdomain)
	if policy := spec.PreemptionPolicy; policy != nil {
		requiredOneOf(c, at.Child("preemptionPolicy"), *policy, "", corev1.PreemptLowerPriority, corev1.PreemptNever)
	}
	if len(spec.Overhead) > 0 {
		c.resources(at.Child("overhead"), &corev1.ResourceRequirements{Limits: spec.Overhead}, c.containerResourceName)
	}
	if spec.OS != nil {
		c.operatingSystem(at, spec)
	}
}

func (c *checker) hostNetworkPorts(list *field.Path, containers []corev1.Container) {
	for i := range containers {
		for j, port := range containers[i].Ports {
			if port.HostPort != 0 && port.HostPort != port.ContainerPort {
				c.invalid(list.Index(i).Child("ports").Index(j).Child("hostPort"), port.HostPort, "must match `containerPort` when `hostNetwork` is true")
			}
		}
	}
}

func (c *checker) gates(pod *field.Path, spec *corev1.PodSpec) {
	for i, gate := range spec.ReadinessGates {
		c.format(pod.Child("readinessGates").Index(i).Child("conditionType"), string(gate.ConditionType), isQualifiedName)
	}
	var names []string
	for i, gate := range spec.SchedulingGates {
		at := pod.Child("schedulingGates").Index(i)
		if c.format(at, gate.Name, isQualifiedName); seenBefore(&names, gate.Name) {
			c.duplicate(at, gate.Name)
		}
	}
}

func (c *checker) dnsConfig(at *field.Path, spec *corev1.PodSpec) {
	config := spec.DNSConfig
	switch {
	case spec.DNSPolicy == corev1.DNSNone && config == nil:
		c.required(at, "must provide `dnsConfig` when `dnsPolicy` is None")
		return
	case config == nil:
		return
	case spec.DNSPolicy == corev1.DNSNone && len(config.Nameservers) == 0:
		c.required(at.Child("nameservers"), "must provide at least one DNS nameserver when `dnsPolicy` is None")
		return
	case len(config.Nameservers) > 3:
		c.invalid(at.Child("nameservers"), config.Nameservers, "must not have more than 3 nameservers")
	}
	for i, server := range config.Nameservers {
		c.ip(at.Child("nameservers").Index(i), server)
	}
	if len(config.Searches) > 32 {
		c.invalid(at.Child("searches"), config.Searches, "must not have more than 32 search paths")
	}
	if len(strings.Join(config.Searches, " ")) > 2048 {
		c.invalid(at.Child("searches"), config.Searches, "must not have more than 2048 characters (including spaces) in the search list")
	}
	for i, search := range config.Searches {
		if search != "." {
			c.format(at.Child("searches").Index(i), strings.TrimSuffix(search, "."), validation.IsDNS1123SubdomainWithUnderscore)
		}
	}
	for i, option := range config.Options {
		if option.Name == "" {
			c.required(at.Child("options").Index(i), "must not be empty")
		}
	}
}
