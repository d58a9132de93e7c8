package kinds

import (
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation/field"
	utilnet "k8s.io/utils/net"
)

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
	if len(policy.Spec.PolicyTypes) > 2 {
		c.invalid(specPath.Child("policyTypes"), policy.Spec.PolicyTypes, "may not specify more than two policyTypes")
		return
	}
	for i, kind := range policy.Spec.PolicyTypes {
		oneOf(c, specPath.Child("policyTypes").Index(i), kind, networkingv1.PolicyTypeIngress, networkingv1.PolicyTypeEgress)
	}
}

func (c *checker) policyPorts(list *field.Path, ports []networkingv1.NetworkPolicyPort) {
	for i, port := range ports {
		at := list.Index(i)
		oneOf(c, at.Child("protocol"), valueOf(port.Protocol), corev1.ProtocolTCP, corev1.ProtocolUDP, corev1.ProtocolSCTP)
		if port.Port != nil {
			c.portNumberOrName(at.Child("port"), *port.Port)
		}
		switch end := port.EndPort; {
		case end == nil:
		case port.Port == nil:
			c.invalid(at.Child("endPort"), *end, "may not be specified when `port` is not specified")
		case port.Port.Type == intstr.String:
			c.invalid(at.Child("endPort"), *end, "may not be specified when `port` is non-numeric")
		default:
			if *end < port.Port.IntVal {
				c.invalid(at.Child("endPort"), port.Port.IntVal, "must be greater than or equal to `port`")
			}
			c.portNumber(at.Child("endPort"), *end)
		}
	}
}

func (c *checker) ipBlock(at *field.Path, block *networkingv1.IPBlock) {
	c.cidr(at.Child("cidr"), block.CIDR)
	_, whole, err := utilnet.ParseCIDRSloppy(block.CIDR)
	if err != nil {
		return
	}
	for i, text := range block.Except {
		c.cidr(at.Child("except").Index(i), text)
		if _, part, err := utilnet.ParseCIDRSloppy(text); err == nil {
			outer, _ := whole.Mask.Size()
			if inner, _ := part.Mask.Size(); inner <= outer || !whole.Contains(part.IP) {
				c.invalid(at.Child("except").Index(i), text, "must be a strict subset of `cidr`")
			}
		}
	}
}

func (c *checker) policyPeers(list *field.Path, peers []networkingv1.NetworkPolicyPeer) {
	for i, peer := range peers {
		at := list.Index(i)
		c.selector(at.Child("podSelector"), peer.PodSelector)
		c.selector(at.Child("namespaceSelector"), peer.NamespaceSelector)
		if block := peer.IPBlock; block != nil && c.present(at.Child("ipBlock", "cidr"), block.CIDR) {
			c.ipBlock(at.Child("ipBlock"), block)
		}
		switch selects := peer.PodSelector != nil || peer.NamespaceSelector != nil; {
		case !selects && peer.IPBlock == nil:
			c.required(at, "must specify a peer")
		case selects && peer.IPBlock != nil:
			c.forbidden(at, "may not specify both ipBlock and another peer")
		}
	}
}
