package cluster

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	utilnet "k8s.io/utils/net"
	"k8s.io/utils/ptr"

	"github.com/squall/squall/sim/trace"
)

const (
	mirrorManager      = "endpointslicemirroring-controller.k8s.io"
	endpointsPerMirror = 1000
)

// endpointMirror copies the Endpoints of a Service without a selector to EndpointSlices,
// once those have a reader.
type endpointMirror struct {
	component
	queue   *queue[trace.Ref]
	started bool
}

func newEndpointMirror(c component) observer {
	m := &endpointMirror{component: c}
	m.queue = newQueue(c, m.sync)
	return m
}

func (m *endpointMirror) demand(ref trace.Ref) {
	if kindOf(ref) != sliceKind || m.started {
		return
	}
	m.started = true
	for _, endpoints := range m.api.List(endpointsKind.ref("", "")) {
		m.queue.run(endpointsKind.of(endpoints))
	}
}

func (m *endpointMirror) observe(change *trace.Change) {
	switch k := kindOf(change.Ref); {
	case !m.started:
	case k == endpointsKind || k == serviceKind:
		m.queue.add(endpointsKind.ref(change.Namespace, change.Name))
	case k == sliceKind && change.Object.GetLabels()[discoveryv1.LabelManagedBy] == mirrorManager:
		m.queue.add(endpointsKind.ref(change.Namespace, publishedFor(change.Object)))
	}
}

func (m *endpointMirror) sync(ref trace.Ref) error {
	ours := labels.Set{discoveryv1.LabelServiceName: ref.Name, discoveryv1.LabelManagedBy: mirrorManager}
	endpoints, service := get[*corev1.Endpoints](m.api, ref), get[*corev1.Service](m.api, serviceKind.ref(ref.Namespace, ref.Name))
	if endpoints == nil || deleting(endpoints) {
		return nil // the slices go with their owner
	}
	var wanted []*discoveryv1.EndpointSlice
	if service != nil && len(service.Spec.Selector) == 0 && endpoints.Labels[discoveryv1.LabelSkipMirror] != "true" {
		for _, subset := range endpoints.Subsets {
			wanted = append(wanted, mirrorOf(&subset)...)
		}
	}
	for _, slice := range wanted {
		slice.ObjectMeta = metav1.ObjectMeta{
			Namespace: ref.Namespace, GenerateName: ref.Name + "-", Labels: labels.Merge(endpoints.Labels, ours),
			OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(endpoints, corev1.SchemeGroupVersion.WithKind("Endpoints"))},
		}
	}
	return m.keepSlices(endpoints, mirrorManager, wanted)
}

// mirrorOf returns a slice for each family of addresses in a subset.
func mirrorOf(subset *corev1.EndpointSubset) (mirrors []*discoveryv1.EndpointSlice) {
	addresses := slices.Concat(subset.Addresses, subset.NotReadyAddresses)
	for _, family := range []discoveryv1.AddressType{discoveryv1.AddressTypeIPv4, discoveryv1.AddressTypeIPv6} {
		slice := &discoveryv1.EndpointSlice{AddressType: family, Ports: slicePorts(subset.Ports)}
		for i, address := range addresses[:min(len(addresses), endpointsPerMirror)] {
			if utilnet.IsIPv4String(address.IP) == (family == discoveryv1.AddressTypeIPv4) {
				slice.Endpoints = append(slice.Endpoints, discoveryv1.Endpoint{
					Addresses: []string{address.IP}, Conditions: discoveryv1.EndpointConditions{Ready: ptr.To(i < len(subset.Addresses))},
					Hostname: unlessEmpty(address.Hostname), NodeName: address.NodeName, TargetRef: address.TargetRef,
				})
			}
		}
		if len(slice.Endpoints) > 0 {
			mirrors = append(mirrors, slice)
		}
	}
	return mirrors
}
