package kinds

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	utilnet "k8s.io/utils/net"
)

var endpointsRules = rules[*corev1.Endpoints]{
	defaults: func(endpoints *corev1.Endpoints) {
		for _, subset := range endpoints.Subsets {
			for i := range subset.Ports {
				orDefault(&subset.Ports[i].Protocol, corev1.ProtocolTCP)
			}
		}
	},
	validate: func(c *checker, endpoints *corev1.Endpoints) {
		for i := range endpoints.Subsets {
			c.subset(field.NewPath("subsets").Index(i), &endpoints.Subsets[i])
		}
	},
}

func (c *checker) subset(subsetAt *field.Path, subset *corev1.EndpointSubset) {
	if len(subset.Addresses)+len(subset.NotReadyAddresses) == 0 {
		c.required(subsetAt, "must specify `addresses` or `notReadyAddresses`")
	}
	addresses := func(name string, addresses []corev1.EndpointAddress) {
		for i, address := range addresses {
			at := subsetAt.Child(name).Index(i)
			c.ip(at.Child("ip"), address.IP)
			c.optionalFormat(at.Child("hostname"), address.Hostname, isDNSLabel)
			c.formatIfSet(at.Child("nodeName"), address.NodeName, isDNSSubdomain)
			c.format(at.Child("ip"), address.IP, isRoutable)
		}
	}
	addresses("addresses", subset.Addresses)
	addresses("notReadyAddresses", subset.NotReadyAddresses)
	for i, port := range subset.Ports {
		at := subsetAt.Child("ports").Index(i)
		if len(subset.Ports) > 1 {
			c.present(at.Child("name"), port.Name)
		}
		c.optionalFormat(at.Child("name"), port.Name, isDNSLabel)
		c.portNumber(at.Child("port"), port.Port)
		c.protocol(at.Child("protocol"), port.Protocol)
		c.formatIfSet(at.Child("appProtocol"), port.AppProtocol, isQualifiedName)
	}
}

// isRoutable refuses addresses that mean something else on each node.
func isRoutable(address string) []string {
	switch ip := utilnet.ParseIPSloppy(address); {
	case ip == nil:
		return []string{"must be a valid IP address"}
	case ip.IsUnspecified():
		return []string{fmt.Sprintf("may not be unspecified (%v)", address)}
	case ip.IsLoopback():
		return []string{"may not be in the loopback range (127.0.0.0/8, ::1/128)"}
	case ip.IsLinkLocalUnicast():
		return []string{"may not be in the link-local range (169.254.0.0/16, fe80::/10)"}
	case ip.IsLinkLocalMulticast():
		return []string{"may not be in the link-local multicast range (224.0.0.0/24, ff02::/10)"}
	}
	return nil
}

var addressTypePath = field.NewPath("addressType")

var endpointSliceRules = rules[*discoveryv1.EndpointSlice]{
	defaults: func(slice *discoveryv1.EndpointSlice) {
		for i := range slice.Ports {
			orPoint(&slice.Ports[i].Name, "")
			orPoint(&slice.Ports[i].Protocol, corev1.ProtocolTCP)
		}
	},
	prepareCreate: dropOldTopology,
	prepareUpdate: func(slice, _ *discoveryv1.EndpointSlice) { dropOldTopology(slice) },
	validate:      validateEndpointSlice,
	validateUpdate: func(c *checker, slice, old *discoveryv1.EndpointSlice) {
		checked := *slice
		if same(slice.Endpoints, old.Endpoints) {
			checked.Endpoints = nil
		}
		validateEndpointSlice(c, &checked)
		c.immutable(addressTypePath, slice.AddressType, old.AddressType)
	},
}

// dropOldTopology clears a field that this version of the API can only read.
func dropOldTopology(slice *discoveryv1.EndpointSlice) {
	for i := range slice.Endpoints {
		slice.Endpoints[i].DeprecatedTopology = nil
	}
}

func validateEndpointSlice(c *checker, slice *discoveryv1.EndpointSlice) {
	requiredOneOf(c, addressTypePath, slice.AddressType, "", discoveryv1.AddressTypeFQDN, discoveryv1.AddressTypeIPv4, discoveryv1.AddressTypeIPv6)
	var names []string
	for i, port := range slice.Ports {
		at, name := field.NewPath("ports").Index(i), valueOf(port.Name)
		if c.optionalFormat(at.Child("name"), name, isDNSLabel); seenBefore(&names, name) {
			c.duplicate(at.Child("name"), name)
		}
		c.protocol(at.Child("protocol"), valueOf(port.Protocol))
		c.formatIfSet(at.Child("appProtocol"), port.AppProtocol, isQualifiedName)
	}
	list := field.NewPath("endpoints")
	c.atMostMany(list, len(slice.Endpoints), 1000)
	for i := range slice.Endpoints {
		endpoint, at := &slice.Endpoints[i], list.Index(i)
		c.sliceAddresses(at.Child("addresses"), endpoint.Addresses, slice.AddressType)
		c.formatIfSet(at.Child("nodeName"), endpoint.NodeName, isDNSSubdomain)
		c.formatIfSet(at.Child("hostname"), endpoint.Hostname, isDNSLabel)
		if hints := endpoint.Hints; hints != nil {
			checkHints(c, at.Child("hints", "forZones"), hints.ForZones, isLabelValue)
			checkHints(c, at.Child("hints", "forNodes"), hints.ForNodes, isDNSSubdomain)
		}
	}
}

func (c *checker) sliceAddresses(list *field.Path, addresses []string, kind discoveryv1.AddressType) {
	if len(addresses) == 0 {
		c.required(list, "must contain at least 1 address")
	}
	c.atMostMany(list, len(addresses), 100)
	for i, address := range addresses {
		switch at := list.Index(i); {
		case kind == discoveryv1.AddressTypeFQDN:
			c.add(validation.IsFullyQualifiedDomainName(at, address)...)
		case kind != discoveryv1.AddressTypeIPv4 && kind != discoveryv1.AddressTypeIPv6, !c.ip(at, address):
		default:
			if utilnet.IsIPv4String(address) != (kind == discoveryv1.AddressTypeIPv4) {
				c.invalid(list, address, fmt.Sprintf("must be an %s address", kind))
			}
			c.format(at, address, isRoutable)
		}
	}
}

func checkHints[H discoveryv1.ForZone | discoveryv1.ForNode](c *checker, list *field.Path, hints []H, isName func(string) []string) {
	c.atMostMany(list, len(hints), 8)
	var names []string
	for i, hint := range hints {
		at, name := list.Index(i).Child("name"), discoveryv1.ForZone(hint).Name
		if seenBefore(&names, name) {
			c.duplicate(at, name)
		}
		c.format(at, name, isName)
	}
}
