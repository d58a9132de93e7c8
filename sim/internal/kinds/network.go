package kinds

import (
	"strings"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

var endpointsRules = rules[*corev1.Endpoints]{
	defaults: func(endpoints *corev1.Endpoints) {
		for _, subset := range endpoints.Subsets {
			for i := range subset.Ports {
				orDefault(&subset.Ports[i].Protocol, corev1.ProtocolTCP)
			}
		}
	},
}

var endpointSliceRules = rules[*discoveryv1.EndpointSlice]{
	defaults: func(slice *discoveryv1.EndpointSlice) {
		for i := range slice.Ports {
			orPoint(&slice.Ports[i].Name, "")
			orPoint(&slice.Ports[i].Protocol, corev1.ProtocolTCP)
		}
	},
}

var ingressClassRules = rules[*networkingv1.IngressClass]{
	defaults: func(class *networkingv1.IngressClass) {
		if parameters := class.Spec.Parameters; parameters != nil {
			orPoint(&parameters.Scope, networkingv1.IngressClassParametersReferenceScopeCluster)
		}
	},
}

var ingressRules = rules[*networkingv1.Ingress]{validate: validateIngress}

func validateIngress(c *checker, ingress *networkingv1.Ingress) {
	if len(ingress.Spec.Rules) == 0 && ingress.Spec.DefaultBackend == nil {
		c.invalid(specPath, ingress.Spec.Rules, "either `defaultBackend` or `rules` must be specified")
	}
	for i, rule := range ingress.Spec.Rules {
		at := specPath.Child("rules").Index(i)
		if !strings.Contains(rule.Host, "*") {
			c.optionalFormat(at.Child("host"), rule.Host, isDNSSubdomain)
		}
		for j, path := range valueOf(rule.HTTP).Paths {
			pathAt := at.Child("http", "paths").Index(j)
			if path.PathType == nil {
				c.required(pathAt.Child("pathType"), "pathType must be specified")
			} else if *path.PathType != networkingv1.PathTypeImplementationSpecific && !strings.HasPrefix(path.Path, "/") {
				c.invalid(pathAt.Child("path"), path.Path, "must be an absolute path")
			}
		}
	}
}

var networkPolicyRules = rules[*networkingv1.NetworkPolicy]{
	defaults: defaultNetworkPolicy,
	validate: validateNetworkPolicy,
	columns: []column[*networkingv1.NetworkPolicy]{
		{"Pod-Selector", func(p *networkingv1.NetworkPolicy) string { return metav1.FormatLabelSelector(&p.Spec.PodSelector) }},
	},
}

func defaultNetworkPolicy(policy *networkingv1.NetworkPolicy) {
	spec := &policy.Spec
	if len(spec.PolicyTypes) == 0 {
		spec.PolicyTypes = []networkingv1.PolicyType{networkingv1.PolicyTypeIngress}
		if len(spec.Egress) > 0 {
			spec.PolicyTypes = append(spec.PolicyTypes, networkingv1.PolicyTypeEgress)
		}
	}
	overTCP := func(ports []networkingv1.NetworkPolicyPort) {
		for i := range ports {
			orPoint(&ports[i].Protocol, corev1.ProtocolTCP)
		}
	}
	for _, rule := range spec.Ingress {
		overTCP(rule.Ports)
	}
	for _, rule := range spec.Egress {
		overTCP(rule.Ports)
	}
}

func validateNetworkPolicy(c *checker, policy *networkingv1.NetworkPolicy) {
	c.selector(specPath.Child("podSelector"), &policy.Spec.PodSelector)
	for i, rule := range policy.Spec.Ingress {
		c.policyPorts(specPath.Child("ingress").Index(i).Child("ports"), rule.Ports)
		c.policyPeers(specPath.Child("ingress").Index(i).Child("from"), rule.From)
	}
	for i, rule := range policy.Spec.Egress {
		c.policyPorts(specPath.Child("egress").Index(i).Child("ports"), rule.Ports)
		c.policyPeers(specPath.Child("egress").Index(i).Child("to"), rule.To)
	}
	for i, kind := range policy.Spec.PolicyTypes {
		oneOf(c, specPath.Child("policyTypes").Index(i), kind, networkingv1.PolicyTypeIngress, networkingv1.PolicyTypeEgress)
	}
}

func (c *checker) policyPorts(list *field.Path, ports []networkingv1.NetworkPolicyPort) {
	for i, port := range ports {
		at := list.Index(i)
		oneOf(c, at.Child("protocol"), valueOf(port.Protocol), corev1.ProtocolTCP, corev1.ProtocolUDP, corev1.ProtocolSCTP)
		if port.Port == nil {
			continue
		}
		c.portNumberOrName(at.Child("port"), *port.Port)
		if port.Port.Type == intstr.Int && port.EndPort != nil && *port.EndPort < port.Port.IntVal {
			c.invalid(at.Child("endPort"), port.Port.IntVal, "must be greater than or equal to `port`")
		}
	}
}

func (c *checker) policyPeers(list *field.Path, peers []networkingv1.NetworkPolicyPeer) {
	for i, peer := range peers {
		at := list.Index(i)
		c.selector(at.Child("podSelector"), peer.PodSelector)
		c.selector(at.Child("namespaceSelector"), peer.NamespaceSelector)
		if block := peer.IPBlock; block != nil && c.present(at.Child("ipBlock", "cidr"), block.CIDR) {
			c.add(validation.IsValidCIDRForLegacyField(at.Child("ipBlock", "cidr"), block.CIDR, false, nil)...)
		}
		switch selects := peer.PodSelector != nil || peer.NamespaceSelector != nil; {
		case !selects && peer.IPBlock == nil:
			c.required(at, "must specify a peer")
		case selects && peer.IPBlock != nil:
			c.forbidden(at, "may not specify both ipBlock and another peer")
		}
	}
}
