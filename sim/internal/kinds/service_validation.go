package kinds

import (
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

func validateServiceUpdate(c *checker, service, old *corev1.Service) {
	spec, was := &service.Spec, &old.Spec
	if hasClusterIP(spec) && len(spec.ClusterIPs) > 0 && len(was.ClusterIPs) > 0 && spec.ClusterIPs[0] != was.ClusterIPs[0] {
		c.invalid(specPath.Child("clusterIPs").Index(0), spec.ClusterIPs, "may not change once set")
	}
	if isBalancer(spec) && isBalancer(was) && !same(spec.LoadBalancerClass, was.LoadBalancerClass) {
		c.invalid(specPath.Child("loadBalancerClass"), spec.LoadBalancerClass, "may not change once set")
	}
	if hasHealthCheckPort(spec) && hasHealthCheckPort(was) && spec.HealthCheckNodePort != was.HealthCheckNodePort {
		c.forbidden(specPath.Child("healthCheckNodePort"), "field is immutable")
	}
	validateService(c, service)
}

const topologyHintsAnnotation = "service.kubernetes.io/topology-aware-hints"

func validateService(c *checker, service *corev1.Service) {
	spec := &service.Spec
	mode, hasMode := service.Annotations[corev1.AnnotationTopologyMode]
	if hints, ok := service.Annotations[topologyHintsAnnotation]; ok && hasMode && hints != mode {
		c.invalid(annotationsPath.Key(corev1.AnnotationTopologyMode), mode, "must match annotations["+topologyHintsAnnotation+"] when both are specified")
	}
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
	if spec.SessionAffinity == corev1.ServiceAffinityClientIP {
		if seconds := *spec.SessionAffinityConfig.ClientIP.TimeoutSeconds; seconds <= 0 || seconds > 86400 {
			c.invalid(specPath.Child("sessionAffinityConfig", "clientIP", "timeoutSeconds"), seconds, "must be greater than 0 and less than 86400")
		}
	}
	for i, ip := range spec.ExternalIPs {
		if at := specPath.Child("externalIPs").Index(i); c.ip(at, ip) {
			c.format(at, ip, isRoutable)
		}
	}
	oneOf(c, specPath.Child("type"), spec.Type,
		corev1.ServiceTypeClusterIP, corev1.ServiceTypeExternalName, corev1.ServiceTypeLoadBalancer, corev1.ServiceTypeNodePort)
	c.distinctPorts(specPath.Child("ports"), spec)
	c.balancerFields(service)
	c.trafficPolicies(spec)
}

const onlyForBalancers = "may only be used when `type` is 'LoadBalancer'"

func (c *checker) balancerFields(service *corev1.Service) {
	spec := &service.Spec
	// The real server gives this field its Go name.
	for i, cidr := range spec.LoadBalancerSourceRanges {
		c.cidr(specPath.Child("LoadBalancerSourceRanges").Index(i), strings.TrimSpace(cidr))
	}
	if ranges, ok := service.Annotations[corev1.AnnotationLoadBalancerSourceRangesKey]; ok && len(spec.LoadBalancerSourceRanges) == 0 {
		at := annotationsPath.Key(corev1.AnnotationLoadBalancerSourceRangesKey)
		if !isBalancer(spec) {
			c.forbidden(at, onlyForBalancers)
		}
		for cidr := range strings.SplitSeq(ranges, ",") {
			if strings.TrimSpace(ranges) != "" {
				c.cidr(at, strings.TrimSpace(cidr))
			}
		}
	}
	if isBalancer(spec) {
		c.formatIfSet(specPath.Child("loadBalancerClass"), spec.LoadBalancerClass, isQualifiedName)
		return
	}
	c.refuse(specPath, onlyForBalancers, given{"LoadBalancerSourceRanges", len(spec.LoadBalancerSourceRanges) > 0},
		given{"allocateLoadBalancerNodePorts", spec.AllocateLoadBalancerNodePorts != nil}, given{"loadBalancerClass", spec.LoadBalancerClass != nil})
}

func (c *checker) trafficPolicies(spec *corev1.ServiceSpec) {
	if policy := spec.ExternalTrafficPolicy; isExternal(spec) {
		oneOf(c, specPath.Child("externalTrafficPolicy"), policy, corev1.ServiceExternalTrafficPolicyCluster, corev1.ServiceExternalTrafficPolicyLocal)
	} else if policy != "" {
		c.invalid(specPath.Child("externalTrafficPolicy"), policy, "may only be set for externally-accessible services")
	}
	if spec.HealthCheckNodePort != 0 && !hasHealthCheckPort(spec) {
		c.invalid(specPath.Child("healthCheckNodePort"), spec.HealthCheckNodePort, "may only be set when `type` is 'LoadBalancer' and `externalTrafficPolicy` is 'Local'")
	} else if spec.HealthCheckNodePort != 0 {
		c.portNumber(specPath.Child("healthCheckNodePort"), spec.HealthCheckNodePort)
	}
	optionalOneOf(c, specPath.Child("internalTrafficPolicy"), spec.InternalTrafficPolicy, internalPolicies...)
	optionalOneOf(c, specPath.Child("trafficDistribution"), spec.TrafficDistribution, "PreferClose", "PreferSameZone", "PreferSameNode")
}

func validateServiceStatus(c *checker, service, _ *corev1.Service) {
	points := service.Status.LoadBalancer.Ingress
	if len(points) > 0 && !isBalancer(&service.Spec) {
		c.forbidden(balancerPath, "may only be used when `spec.type` is 'LoadBalancer'")
		return
	}
	for i, point := range points {
		at := balancerPath.Index(i)
		if c.balancerAddress(at, point.IP, point.Hostname); point.IP == "" {
			c.refuse(at, "may not be specified when `ip` is not set", given{"ipMode", point.IPMode != nil})
		} else {
			optionalOneOf(c, at.Child("ipMode"), point.IPMode, corev1.LoadBalancerIPModeProxy, corev1.LoadBalancerIPModeVIP)
		}
	}
}

func (c *checker) externalName(spec *corev1.ServiceSpec) {
	c.refuse(specPath, "may not be set for ExternalName services",
		given{"clusterIPs", len(spec.ClusterIPs) > 0}, given{"ipFamilies", len(spec.IPFamilies) > 0}, given{"ipFamilyPolicy", spec.IPFamilyPolicy != nil})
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
		c.formatIfSet(at.Child("appProtocol"), port.AppProtocol, isQualifiedName)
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
