// Package netpol evaluates NetworkPolicies for a connection between two pods.
package netpol

import (
	"net/netip"
	"slices"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
)

// Blocking returns the namespace/name of a policy that stops from opening a TCP
// connection to a port of to, or "" if the connection is allowed. Policies add
// up, so the one named is the first by name of those that isolate the pod, and
// egress is judged before ingress. Port 0 stands for an ephemeral port.
//
// A nil from is a client that is not a pod, and a nil to is such a server: no
// policy isolates it, and only a rule open to every peer matches it.
func Blocking(policies []*networkingv1.NetworkPolicy, namespaceLabels func(string) map[string]string, from, to *corev1.Pod, port int) (policy string) {
	if from != nil && to != nil && from.Namespace == to.Namespace && from.Name == to.Name {
		return "" // a pod cannot be cut off from itself
	}
	f := flow{namespaceLabels: namespaceLabels, to: to, port: port}
	if name := f.isolating(policies, networkingv1.PolicyTypeEgress, from, to); name != "" {
		return name
	}
	return f.isolating(policies, networkingv1.PolicyTypeIngress, to, from)
}

type flow struct {
	namespaceLabels func(string) map[string]string
	to              *corev1.Pod
	port            int
}

// isolating names a policy that selects subject, unless one of those that do lets peer through.
func (f flow) isolating(policies []*networkingv1.NetworkPolicy, direction networkingv1.PolicyType, subject, peer *corev1.Pod) string {
	if subject == nil {
		return ""
	}
	first := ""
	for _, p := range policies {
		if p.Namespace != subject.Namespace || !governs(p, direction) || !selects(&p.Spec.PodSelector, subject.Labels) {
			continue
		}
		if f.allowedBy(p, direction, peer) {
			return ""
		}
		if name := p.Namespace + "/" + p.Name; first == "" || name < first {
			first = name
		}
	}
	return first
}

func governs(p *networkingv1.NetworkPolicy, direction networkingv1.PolicyType) bool {
	if len(p.Spec.PolicyTypes) == 0 {
		return direction == networkingv1.PolicyTypeIngress || len(p.Spec.Egress) > 0
	}
	return slices.Contains(p.Spec.PolicyTypes, direction)
}

func (f flow) allowedBy(p *networkingv1.NetworkPolicy, direction networkingv1.PolicyType, peer *corev1.Pod) bool {
	if direction == networkingv1.PolicyTypeEgress {
		return slices.ContainsFunc(p.Spec.Egress, func(rule networkingv1.NetworkPolicyEgressRule) bool {
			return f.portIn(rule.Ports) && f.peerIn(rule.To, p.Namespace, peer)
		})
	}
	return slices.ContainsFunc(p.Spec.Ingress, func(rule networkingv1.NetworkPolicyIngressRule) bool {
		return f.portIn(rule.Ports) && f.peerIn(rule.From, p.Namespace, peer)
	})
}

func (f flow) peerIn(peers []networkingv1.NetworkPolicyPeer, namespace string, pod *corev1.Pod) bool {
	return len(peers) == 0 || slices.ContainsFunc(peers, func(peer networkingv1.NetworkPolicyPeer) bool {
		switch {
		case peer.IPBlock != nil:
			return inBlock(peer.IPBlock, pod)
		case pod == nil:
			return false
		case peer.PodSelector != nil && !selects(peer.PodSelector, pod.Labels):
			return false
		case peer.NamespaceSelector == nil:
			return pod.Namespace == namespace
		default:
			return selects(peer.NamespaceSelector, f.namespaceLabels(pod.Namespace))
		}
	})
}

func inBlock(block *networkingv1.IPBlock, pod *corev1.Pod) bool {
	if pod == nil || pod.Status.PodIP == "" {
		prefix, err := netip.ParsePrefix(block.CIDR)
		return err == nil && prefix.Bits() == 0
	}
	address, err := netip.ParseAddr(pod.Status.PodIP)
	contains := func(cidr string) bool {
		prefix, err := netip.ParsePrefix(cidr)
		return err == nil && prefix.Contains(address)
	}
	return err == nil && contains(block.CIDR) && !slices.ContainsFunc(block.Except, contains)
}

// Linux draws ephemeral ports from this range, and a rule must cover all of it.
const firstEphemeralPort, lastEphemeralPort = 32768, 60999

func (f flow) portIn(ports []networkingv1.NetworkPolicyPort) bool {
	low, high := f.port, f.port
	if f.port == 0 {
		low, high = firstEphemeralPort, lastEphemeralPort
	}
	return len(ports) == 0 || slices.ContainsFunc(ports, func(p networkingv1.NetworkPolicyPort) bool {
		switch {
		case p.Protocol != nil && *p.Protocol != corev1.ProtocolTCP:
			return false
		case p.Port == nil:
			return true
		case p.Port.StrVal != "":
			return f.port != 0 && f.to != nil && NamedPort(f.to, p.Port.StrVal) == f.port
		case p.EndPort != nil:
			return int(p.Port.IntVal) <= low && high <= int(*p.EndPort)
		default:
			return int(p.Port.IntVal) == f.port
		}
	})
}

// NamedPort returns the number of the pod's TCP port of that name, or 0.
func NamedPort(pod *corev1.Pod, name string) int {
	for _, containers := range [][]corev1.Container{pod.Spec.Containers, pod.Spec.InitContainers} {
		for i := range containers {
			for _, p := range containers[i].Ports {
				if p.Name == name && (p.Protocol == "" || p.Protocol == corev1.ProtocolTCP) {
					return int(p.ContainerPort)
				}
			}
		}
	}
	return 0
}

func selects(selector *metav1.LabelSelector, set map[string]string) bool {
	s, err := metav1.LabelSelectorAsSelector(selector)
	return err == nil && s.Matches(labels.Set(set))
}
