package kinds

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"net/netip"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/squall/squall/sim/trace"
)

// ServiceRange holds the cluster IPs. It is kubeadm's default.
const ServiceRange = "10.96.0.0/12"

const (
	firstNodePort, lastNodePort = 30000, 32767
	// The low end of each range is left to those who ask for a value by number.
	reservedAddresses, reservedNodePorts = 257, 86
)

var serviceRange = netip.MustParsePrefix(ServiceRange)

// allocator hands out one Service's values. What is taken is read from the other
// Services, so nothing needs releasing and a dry run leaves no trace.
type allocator struct {
	*checker
	service *corev1.Service
	peers   []trace.Object
	// seed is new for each write, so that a value given up is not simply given back.
	seed string
}

func allocateService(c *checker, service, old *corev1.Service, peers []trace.Object) {
	spec, was := &service.Spec, &corev1.ServiceSpec{}
	seed := string(service.UID)
	if old != nil {
		was, seed = &old.Spec, seed+old.ResourceVersion
	}
	if !hasClusterIP(spec) {
		return
	}
	a := allocator{checker: c, service: service, peers: peers, seed: seed}
	a.families(spec, was)
	if len(c.errs) == 0 && was.ClusterIP == "" && !isHeadless(spec) {
		a.clusterIP(spec)
	}
	if len(c.errs) == 0 && hasNodePorts(spec) {
		a.nodePorts(spec, old == nil)
	}
	if len(c.errs) == 0 && hasHealthCheckPort(spec) && !hasHealthCheckPort(was) {
		a.nodePort(specPath.Child("healthCheckNodePort"), &spec.HealthCheckNodePort)
	}
}

// families settles the address families of a cluster that has IPv4 only.
func (a allocator) families(spec, was *corev1.ServiceSpec) {
	manual := isHeadless(spec) && len(spec.Selector) == 0
	switch {
	case was.IPFamilyPolicy != nil:
		orPoint(&spec.IPFamilyPolicy, *was.IPFamilyPolicy)
	case manual:
		orPoint(&spec.IPFamilyPolicy, corev1.IPFamilyPolicyRequireDualStack)
	default:
		orPoint(&spec.IPFamilyPolicy, corev1.IPFamilyPolicySingleStack)
	}
	a.addresses(spec)
	for i, family := range spec.IPFamilies {
		at := specPath.Child("ipFamilies").Index(i)
		if oneOf(a.checker, at, family, corev1.IPv4Protocol, corev1.IPv6Protocol); slices.Contains(spec.IPFamilies[:i], family) {
			a.duplicate(at, family)
		}
	}
	oneOf(a.checker, specPath.Child("ipFamilyPolicy"), *spec.IPFamilyPolicy,
		corev1.IPFamilyPolicyPreferDualStack, corev1.IPFamilyPolicyRequireDualStack, corev1.IPFamilyPolicySingleStack)
	if len(a.errs) > 0 {
		return
	}
	if len(spec.IPFamilies) == 0 {
		spec.IPFamilies = []corev1.IPFamily{corev1.IPv4Protocol}
	}
	if *spec.IPFamilyPolicy == corev1.IPFamilyPolicySingleStack && slices.Equal(spec.IPFamilies, was.IPFamilies) {
		spec.IPFamilies = spec.IPFamilies[:1]
	}
	if manual {
		if len(spec.IPFamilies) == 1 && *spec.IPFamilyPolicy != corev1.IPFamilyPolicySingleStack {
			other := corev1.IPv6Protocol
			if spec.IPFamilies[0] == other {
				other = corev1.IPv4Protocol
			}
			spec.IPFamilies = append(spec.IPFamilies, other)
		}
		return
	}
	if *spec.IPFamilyPolicy == corev1.IPFamilyPolicyRequireDualStack {
		a.invalid(specPath.Child("ipFamilyPolicy"), spec.IPFamilyPolicy, "this cluster is not configured for dual-stack services")
	}
	for i, family := range spec.IPFamilies {
		if family != corev1.IPv4Protocol && i < len(spec.ClusterIPs) && !isHeadless(spec) {
			a.invalid(specPath.Child("clusterIPs").Index(i), spec.ClusterIPs[i], fmt.Sprintf("expected an IPv6 value as indicated by `ipFamilies[%d]`", i))
		} else if family != corev1.IPv4Protocol {
			a.invalid(specPath.Child("ipFamilies").Index(i), family, "not configured on this cluster")
		}
	}
}

func (a allocator) addresses(spec *corev1.ServiceSpec) {
	at := specPath.Child("clusterIPs")
	switch {
	case len(spec.ClusterIPs) == 0:
	case spec.ClusterIP == "":
		a.invalid(at, spec.ClusterIPs, "must be empty when `clusterIP` is not specified")
	case spec.ClusterIPs[0] != spec.ClusterIP:
		a.invalid(at, spec.ClusterIPs, "first value must match `clusterIP`")
	case len(spec.ClusterIPs) > 1 && strings.Contains(spec.ClusterIPs[1], ":") == strings.Contains(spec.ClusterIP, ":"):
		a.invalid(at, spec.ClusterIPs, "may specify no more than one IP for each IP family")
	case len(spec.ClusterIPs) > 1:
		a.invalid(at, spec.ClusterIPs, "this cluster is not configured for dual-stack services")
	}
	for i, ip := range spec.ClusterIPs {
		if ip != corev1.ClusterIPNone {
			a.ip(at.Index(i), ip)
		}
	}
}

// others reports whether another Service passes the test.
func (a allocator) others(test func(*corev1.ServiceSpec) bool) bool {
	return slices.ContainsFunc(a.peers, func(object trace.Object) bool {
		peer := object.(*corev1.Service)
		return test(&peer.Spec) && peer.UID != a.service.UID
	})
}

// pick finds a free offset below size. A Service that is made again gets other
// values, as it would on a real cluster.
func (a allocator) pick(size uint32, taken func(offset uint32) bool) (uint32, bool) {
	start := crc32.ChecksumIEEE([]byte(a.seed)) % size
	for i := range size {
		if offset := (start + i) % size; !taken(offset) {
			return offset, true
		}
	}
	return 0, false
}

func (a allocator) clusterIP(spec *corev1.ServiceSpec) {
	taken := func(ip string) bool {
		return a.others(func(peer *corev1.ServiceSpec) bool { return peer.ClusterIP == ip })
	}
	refuse := func(why string) {
		a.invalid(specPath.Child("clusterIPs"), spec.ClusterIPs, fmt.Sprintf("failed to allocate IP %s: %s", spec.ClusterIP, why))
	}
	if spec.ClusterIP != "" {
		if ip, err := netip.ParseAddr(spec.ClusterIP); err != nil || !serviceRange.Contains(ip) {
			refuse("the provided network does not match the current range")
		} else if taken(spec.ClusterIP) {
			refuse("provided IP is already allocated")
		}
		return
	}
	size := uint32(1)<<(32-serviceRange.Bits()) - reservedAddresses - 1
	offset, ok := a.pick(size, func(offset uint32) bool { return taken(dynamicAddress(offset)) })
	if !ok {
		a.add(field.InternalError(specPath.Child("clusterIPs"), errors.New("failed to allocate a serviceIP: range is full")))
		return
	}
	spec.ClusterIP = dynamicAddress(offset)
	spec.ClusterIPs = []string{spec.ClusterIP}
}

func dynamicAddress(offset uint32) string {
	address := serviceRange.Addr().As4()
	binary.BigEndian.PutUint32(address[:], binary.BigEndian.Uint32(address[:])+reservedAddresses+offset)
	return netip.AddrFrom4(address).String()
}

func wantsNodePorts(spec *corev1.ServiceSpec) bool {
	return spec.Type == corev1.ServiceTypeNodePort || isBalancer(spec) && valueOf(spec.AllocateLoadBalancerNodePorts)
}

func nodePortsOf(spec *corev1.ServiceSpec) (ports []int32) {
	for _, port := range spec.Ports {
		if port.NodePort != 0 {
			ports = append(ports, port.NodePort)
		}
	}
	return ports
}

func usesNodePort(spec *corev1.ServiceSpec, number int32) bool {
	return spec.HealthCheckNodePort == number || slices.ContainsFunc(spec.Ports, func(p corev1.ServicePort) bool { return p.NodePort == number })
}

func (a allocator) nodePorts(spec *corev1.ServiceSpec, creating bool) {
	for i := range spec.Ports {
		port := &spec.Ports[i]
		if port.NodePort == 0 && !wantsNodePorts(spec) {
			continue
		}
		// In a new Service, one number serves a port under all its protocols.
		for _, sibling := range spec.Ports {
			if creating && sibling.Port == port.Port {
				orDefault(&port.NodePort, sibling.NodePort)
			}
		}
		if a.nodePort(specPath.Child("ports").Index(i).Child("nodePort"), &port.NodePort); len(a.errs) > 0 {
			return
		}
	}
}

func (a allocator) nodePort(at *field.Path, number *int32) {
	taken := func(number int32) bool {
		return a.others(func(peer *corev1.ServiceSpec) bool { return usesNodePort(peer, number) })
	}
	switch {
	case *number == 0:
		const first = firstNodePort + reservedNodePorts
		offset, ok := a.pick(lastNodePort-first+1, func(offset uint32) bool {
			return usesNodePort(&a.service.Spec, first+int32(offset)) || taken(first+int32(offset))
		})
		if !ok {
			a.add(field.InternalError(at, errors.New("failed to allocate a nodePort: range is full")))
			return
		}
		*number = first + int32(offset)
	case *number < firstNodePort || *number > lastNodePort:
		a.invalid(at, *number, fmt.Sprintf("provided port is not in the valid range. The range of valid ports is %d-%d", firstNodePort, lastNodePort))
	case taken(*number):
		a.invalid(at, *number, "provided port is already allocated")
	}
}
