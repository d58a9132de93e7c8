package cluster

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	"github.com/squall/squall/sim/trace"
)

const (
	sliceManager      = "endpointslice-controller.k8s.io"
	endpointsPerSlice = 100
)

// endpointSlices keeps the EndpointSlices of each Service that has a selector.
type endpointSlices struct{ publisher }

func newEndpointSlices(c component) observer {
	e := &endpointSlices{publisher{component: c, writes: sliceKind}}
	e.queue = newQueue(c, e.sync)
	return e
}

// publishedFor names the Service of an EndpointSlice or an Endpoints.
func publishedFor(object trace.Object) string {
	if slice, ok := object.(*discoveryv1.EndpointSlice); ok {
		return slice.Labels[discoveryv1.LabelServiceName]
	}
	return object.GetName()
}

func (e *endpointSlices) sync(ref trace.Ref) error {
	service := get[*corev1.Service](e.api, ref)
	if podSelector(service) == nil || deleting(service) {
		return nil
	}
	if service.Spec.TrafficDistribution != nil || strings.EqualFold(service.Annotations[corev1.AnnotationTopologyMode], "auto") {
		e.host.Note("a Service asks for nearby endpoints, but EndpointSlices get no topology hints")
	}
	return e.keepSlices(service, sliceManager, e.slicesFor(service))
}

// keepSlices makes those that a manager has for an owner into the wanted ones.
func (c component) keepSlices(owner trace.Object, manager string, wanted []*discoveryv1.EndpointSlice) error {
	existing := filter(getAll[*discoveryv1.EndpointSlice](c.api, c.indexes.dependents.sorted(owner.GetUID())), func(s *discoveryv1.EndpointSlice) bool {
		return s.Labels[discoveryv1.LabelManagedBy] == manager && !deleting(s)
	})
	// A slice cannot change its family of addresses.
	for _, family := range []discoveryv1.AddressType{discoveryv1.AddressTypeIPv4, discoveryv1.AddressTypeIPv6} {
		within := func(s *discoveryv1.EndpointSlice) bool { return s.AddressType == family }
		if err := c.rewriteSlices(filter(existing, within), filter(wanted, within)); err != nil {
			return err
		}
	}
	return nil
}

func (c component) rewriteSlices(existing, wanted []*discoveryv1.EndpointSlice) error {
	for i := range max(len(existing), len(wanted)) {
		var err error
		switch {
		case i >= len(existing):
			_, err = c.create(sliceKind, wanted[i])
		case i >= len(wanted):
			err = c.remove(sliceKind, existing[i], metav1.DeleteOptions{})
		case !same(existing[i].Endpoints, wanted[i].Endpoints) || !same(existing[i].Ports, wanted[i].Ports) || !same(existing[i].Labels, wanted[i].Labels):
			_, err = edit(c, sliceKind, "", existing[i], func(s *discoveryv1.EndpointSlice) {
				s.Labels, s.Endpoints, s.Ports = wanted[i].Labels, wanted[i].Endpoints, wanted[i].Ports
			})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// slicesFor gives a Service with no pods one empty slice.
func (e *endpointSlices) slicesFor(service *corev1.Service) (wanted []*discoveryv1.EndpointSlice) {
	add := func(ports []corev1.EndpointPort, pods []*corev1.Pod) {
		slice := &discoveryv1.EndpointSlice{AddressType: discoveryv1.AddressTypeIPv4, Ports: slicePorts(ports), ObjectMeta: metav1.ObjectMeta{
			Namespace: service.Namespace, GenerateName: service.Name + "-",
			Labels:          publishedLabels(service, labels.Set{discoveryv1.LabelServiceName: service.Name, discoveryv1.LabelManagedBy: sliceManager}),
			OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(service, corev1.SchemeGroupVersion.WithKind("Service"))},
		}}
		for _, pod := range pods {
			slice.Endpoints = append(slice.Endpoints, e.endpointOf(service, pod))
		}
		wanted = append(wanted, slice)
	}
	for _, group := range e.groups(service) {
		for pods := range slices.Chunk(group.pods, endpointsPerSlice) {
			add(group.ports, pods)
		}
	}
	if len(wanted) == 0 {
		add(nil, nil)
	}
	return wanted
}

func (e *endpointSlices) endpointOf(service *corev1.Service, pod *corev1.Pod) discoveryv1.Endpoint {
	endpoint := discoveryv1.Endpoint{
		Addresses: []string{pod.Status.PodIP}, TargetRef: podReference(pod),
		NodeName: unlessEmpty(pod.Spec.NodeName), Hostname: unlessEmpty(hostnameIn(service, pod)),
		Conditions: discoveryv1.EndpointConditions{
			Ready:   ptr.To(service.Spec.PublishNotReadyAddresses || podReady(pod) && !deleting(pod)),
			Serving: ptr.To(podReady(pod)), Terminating: ptr.To(deleting(pod)),
		},
	}
	if node := e.api.Get(nodeKind.ref("", pod.Spec.NodeName)); node != nil {
		endpoint.Zone = unlessEmpty(node.GetLabels()[corev1.LabelTopologyZone])
	}
	return endpoint
}

func slicePorts(ports []corev1.EndpointPort) (converted []discoveryv1.EndpointPort) {
	for _, port := range ports {
		converted = append(converted, discoveryv1.EndpointPort{Name: &port.Name, Port: &port.Port, Protocol: &port.Protocol, AppProtocol: port.AppProtocol})
	}
	return converted
}

func unlessEmpty(text string) *string {
	if text == "" {
		return nil
	}
	return &text
}
