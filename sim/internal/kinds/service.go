package kinds

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

var serviceRules = rules[*corev1.Service]{
	defaults:       defaultService,
	prepareCreate:  prepareService,
	prepareUpdate:  prepareServiceUpdate,
	allocate:       allocateService,
	validate:       validateService,
	validateUpdate: validateServiceUpdate,
	validateStatus: validateServiceStatus,
	fields: map[string]func(*corev1.Service) string{
		"spec.clusterIP": func(s *corev1.Service) string { return s.Spec.ClusterIP },
		"spec.type":      serviceType,
	},
	columns: []column[*corev1.Service]{
		{"Type", serviceType},
		{"Cluster-IP", func(s *corev1.Service) string { return cmp.Or(s.Spec.ClusterIP, none) }},
		{"External-IP", externalIPCell},
		{"Port(s)", servicePortsCell},
	},
}

const none = "<none>"

func serviceType(service *corev1.Service) string { return string(service.Spec.Type) }

func hasClusterIP(spec *corev1.ServiceSpec) bool { return spec.Type != corev1.ServiceTypeExternalName }

func isHeadless(spec *corev1.ServiceSpec) bool { return spec.ClusterIP == corev1.ClusterIPNone }

func isBalancer(spec *corev1.ServiceSpec) bool { return spec.Type == corev1.ServiceTypeLoadBalancer }

func hasNodePorts(spec *corev1.ServiceSpec) bool {
	return spec.Type == corev1.ServiceTypeNodePort || isBalancer(spec)
}

func hasHealthCheckPort(spec *corev1.ServiceSpec) bool {
	return isBalancer(spec) && spec.ExternalTrafficPolicy == corev1.ServiceExternalTrafficPolicyLocal
}

func isExternal(spec *corev1.ServiceSpec) bool {
	return hasNodePorts(spec) || spec.Type == corev1.ServiceTypeClusterIP && len(spec.ExternalIPs) > 0
}

func defaultService(service *corev1.Service) {
	spec := &service.Spec
	orDefault(&spec.Type, corev1.ServiceTypeClusterIP)
	orDefault(&spec.SessionAffinity, corev1.ServiceAffinityNone)
	switch spec.SessionAffinity {
	case corev1.ServiceAffinityNone:
		spec.SessionAffinityConfig = nil
	case corev1.ServiceAffinityClientIP:
		orPoint(&orEmpty(&orEmpty(&spec.SessionAffinityConfig).ClientIP).TimeoutSeconds, corev1.DefaultClientIPServiceAffinitySeconds)
	}
	for i := range spec.Ports {
		port := &spec.Ports[i]
		orDefault(&port.Protocol, corev1.ProtocolTCP)
		if port.TargetPort == intstr.FromInt32(0) || port.TargetPort == intstr.FromString("") {
			port.TargetPort = intstr.FromInt32(port.Port)
		}
	}
	if isExternal(spec) {
		orDefault(&spec.ExternalTrafficPolicy, corev1.ServiceExternalTrafficPolicyCluster)
	}
	if hasClusterIP(spec) {
		orPoint(&spec.InternalTrafficPolicy, corev1.ServiceInternalTrafficPolicyCluster)
	}
	if isBalancer(spec) {
		orPoint(&spec.AllocateLoadBalancerNodePorts, true)
		for i := range service.Status.LoadBalancer.Ingress {
			if ingress := &service.Status.LoadBalancer.Ingress[i]; ingress.IP != "" {
				orPoint(&ingress.IPMode, corev1.LoadBalancerIPModeVIP)
			}
		}
	}
}

func prepareService(service *corev1.Service) {
	if alignClusterIPs(&service.Spec, &corev1.ServiceSpec{}); !hasClusterIP(&service.Spec) && slices.Contains(internalPolicies, valueOf(service.Spec.InternalTrafficPolicy)) {
		service.Spec.InternalTrafficPolicy = nil
	}
}

var internalPolicies = []corev1.ServiceInternalTrafficPolicy{corev1.ServiceInternalTrafficPolicyCluster, corev1.ServiceInternalTrafficPolicyLocal}

func prepareServiceUpdate(service, old *corev1.Service) {
	keepAllocations(&service.Spec, &old.Spec)
	alignClusterIPs(&service.Spec, &old.Spec)
	dropFieldsOfOldType(&service.Spec, &old.Spec)
	if !isBalancer(&service.Spec) {
		service.Status.LoadBalancer = corev1.LoadBalancerStatus{}
	}
}

// keepAllocations lets an update leave out what the server handed out.
func keepAllocations(spec, was *corev1.ServiceSpec) {
	if hasClusterIP(spec) && hasClusterIP(was) {
		orDefault(&spec.ClusterIP, was.ClusterIP)
		if len(spec.ClusterIPs) == 0 {
			spec.ClusterIPs = slices.Clone(was.ClusterIPs)
		}
	}
	if wantsNodePorts(spec) && wantsNodePorts(was) {
		named := nodePortsOf(spec)
		for i := range spec.Ports {
			for _, earlier := range was.Ports {
				if earlier.Name == spec.Ports[i].Name && !slices.Contains(named, earlier.NodePort) {
					orDefault(&spec.Ports[i].NodePort, earlier.NodePort)
				}
			}
		}
	}
	if hasHealthCheckPort(spec) && hasHealthCheckPort(was) {
		orDefault(&spec.HealthCheckNodePort, was.HealthCheckNodePort)
	}
}

// alignClusterIPs serves clients that know only the singular field.
func alignClusterIPs(spec, was *corev1.ServiceSpec) {
	untouched := spec.ClusterIP != was.ClusterIP && slices.Equal(spec.ClusterIPs, was.ClusterIPs)
	switch {
	case spec.ClusterIP != "" && (untouched || len(spec.ClusterIPs) == 0):
		spec.ClusterIPs = []string{spec.ClusterIP}
	case untouched:
		spec.ClusterIPs = nil
	}
}

// dropFieldsOfOldType clears what only the former type needed, unless the update changed it too.
func dropFieldsOfOldType(spec, was *corev1.ServiceSpec) {
	if hasClusterIP(was) && !hasClusterIP(spec) {
		if slices.Equal(spec.ClusterIPs, was.ClusterIPs) {
			spec.ClusterIP, spec.ClusterIPs = "", nil
		}
		dropUnchanged(&spec.IPFamilies, was.IPFamilies)
		dropUnchanged(&spec.IPFamilyPolicy, was.IPFamilyPolicy)
		dropUnchanged(&spec.InternalTrafficPolicy, was.InternalTrafficPolicy)
	}
	isNew := func(port int32) bool { return !slices.Contains(nodePortsOf(was), port) }
	if hasNodePorts(was) && !hasNodePorts(spec) && !slices.ContainsFunc(nodePortsOf(spec), isNew) {
		for i := range spec.Ports {
			spec.Ports[i].NodePort = 0
		}
	}
	if hasHealthCheckPort(was) && !hasHealthCheckPort(spec) {
		dropUnchanged(&spec.HealthCheckNodePort, was.HealthCheckNodePort)
	}
	if isBalancer(was) && !isBalancer(spec) {
		dropUnchanged(&spec.AllocateLoadBalancerNodePorts, was.AllocateLoadBalancerNodePorts)
		dropUnchanged(&spec.LoadBalancerClass, was.LoadBalancerClass)
	}
	if isExternal(was) && !isExternal(spec) {
		dropUnchanged(&spec.ExternalTrafficPolicy, was.ExternalTrafficPolicy)
	}
}

func dropUnchanged[T any](target *T, was T) {
	if same(*target, was) {
		*target = *new(T)
	}
}

func externalIPCell(service *corev1.Service) string {
	spec := &service.Spec
	if !hasClusterIP(spec) {
		return spec.ExternalName
	}
	var addresses []string
	for _, ingress := range service.Status.LoadBalancer.Ingress {
		addresses = append(addresses, cmp.Or(ingress.IP, ingress.Hostname))
	}
	text := strings.Join(append(addresses, spec.ExternalIPs...), ",")
	if isBalancer(spec) {
		return cmp.Or(text, "<pending>")
	}
	return cmp.Or(text, none)
}

func servicePortsCell(service *corev1.Service) string {
	var cells []string
	for _, port := range service.Spec.Ports {
		cell := fmt.Sprint(port.Port)
		if port.NodePort != 0 {
			cell += fmt.Sprint(":", port.NodePort)
		}
		cells = append(cells, cell+"/"+string(port.Protocol))
	}
	return cmp.Or(strings.Join(cells, ","), none)
}
