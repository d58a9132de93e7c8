package kinds

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

var serviceRules = rules[*corev1.Service]{
	defaults:       defaultService,
	prepareCreate:  func(s *corev1.Service) { alignClusterIPs(&s.Spec, &corev1.ServiceSpec{}) },
	prepareUpdate:  prepareServiceUpdate,
	allocate:       allocateService,
	validate:       validateService,
	validateUpdate: validateServiceUpdate,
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

func validateServiceUpdate(c *checker, service, old *corev1.Service) {
	spec, was := &service.Spec, &old.Spec
	if hasClusterIP(spec) && len(spec.ClusterIPs) > 0 && len(was.ClusterIPs) > 0 && spec.ClusterIPs[0] != was.ClusterIPs[0] {
		c.invalid(specPath.Child("clusterIPs").Index(0), spec.ClusterIPs, "may not change once set")
	}
	if isBalancer(spec) && isBalancer(was) && !same(spec.LoadBalancerClass, was.LoadBalancerClass) {
		c.invalid(specPath.Child("loadBalancerClass"), spec.LoadBalancerClass, "may not change once set")
	}
	validateService(c, service)
}

func validateService(c *checker, service *corev1.Service) {
	spec := &service.Spec
	if len(spec.Ports) == 0 && !isHeadless(spec) && hasClusterIP(spec) {
		c.required(specPath.Child("ports"), "")
	}
	switch {
	case hasNodePorts(spec) && isHeadless(spec):
		c.invalid(specPath.Child("clusterIPs").Index(0), spec.ClusterIP, fmt.Sprintf("may not be set to 'None' for %s services", spec.Type))
	case !hasClusterIP(spec):
		c.externalName(spec)
	}
	c.servicePorts(specPath.Child("ports"), spec.Ports)
	c.labels(specPath.Child("selector"), spec.Selector)
	oneOf(c, specPath.Child("sessionAffinity"), spec.SessionAffinity, corev1.ServiceAffinityClientIP, corev1.ServiceAffinityNone)
	oneOf(c, specPath.Child("type"), spec.Type,
		corev1.ServiceTypeClusterIP, corev1.ServiceTypeExternalName, corev1.ServiceTypeLoadBalancer, corev1.ServiceTypeNodePort)
	c.distinctPorts(specPath.Child("ports"), spec)
	if spec.AllocateLoadBalancerNodePorts != nil && !isBalancer(spec) {
		c.forbidden(specPath.Child("allocateLoadBalancerNodePorts"), "may only be used when `type` is 'LoadBalancer'")
	}
	if policy := spec.ExternalTrafficPolicy; isExternal(spec) {
		oneOf(c, specPath.Child("externalTrafficPolicy"), policy, corev1.ServiceExternalTrafficPolicyCluster, corev1.ServiceExternalTrafficPolicyLocal)
	} else if policy != "" {
		c.invalid(specPath.Child("externalTrafficPolicy"), policy, "may only be set for externally-accessible services")
	}
}

func (c *checker) externalName(spec *corev1.ServiceSpec) {
	refuse := func(name string, set bool) {
		if set {
			c.forbidden(specPath.Child(name), "may not be set for ExternalName services")
		}
	}
	refuse("clusterIPs", len(spec.ClusterIPs) > 0)
	refuse("ipFamilies", len(spec.IPFamilies) > 0)
	refuse("ipFamilyPolicy", spec.IPFamilyPolicy != nil)
	c.requiredFormat(specPath.Child("externalName"), strings.TrimSuffix(spec.ExternalName, "."), isDNSSubdomain)
}

func (c *checker) servicePorts(list *field.Path, ports []corev1.ServicePort) {
	var names []string
	for i, port := range ports {
		at := list.Index(i)
		if len(ports) > 1 {
			c.present(at.Child("name"), port.Name)
		}
		c.optionalFormat(at.Child("name"), port.Name, isDNSLabel)
		if port.Name != "" && seenBefore(&names, port.Name) {
			c.duplicate(at.Child("name"), port.Name)
		}
		c.portNumber(at.Child("port"), port.Port)
		c.protocol(at.Child("protocol"), port.Protocol)
		c.portNumberOrName(at.Child("targetPort"), port.TargetPort)
	}
}

// shownPort is how the real server prints a port that it found twice.
type shownPort struct {
	Name        string
	Protocol    corev1.Protocol
	AppProtocol *string
	Port        int32
	TargetPort  int32
	NodePort    int32
}

func (c *checker) distinctPorts(list *field.Path, spec *corev1.ServiceSpec) {
	for i, port := range spec.Ports {
		if port.NodePort != 0 && spec.Type == corev1.ServiceTypeClusterIP {
			c.forbidden(list.Index(i).Child("nodePort"), "may not be used when `type` is 'ClusterIP'")
		}
	}
	var seen []shownPort
	for i, port := range spec.Ports {
		if port.NodePort != 0 && seenBefore(&seen, shownPort{Protocol: port.Protocol, NodePort: port.NodePort}) {
			c.duplicate(list.Index(i).Child("nodePort"), port.NodePort)
		}
	}
	for i, port := range spec.Ports {
		if key := (shownPort{Protocol: port.Protocol, Port: port.Port}); seenBefore(&seen, key) {
			c.duplicate(list.Index(i), key)
		}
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
