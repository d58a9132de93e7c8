package cluster

import (
	"slices"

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
		if service != nil && e.api.Get(endpointsKind.of(service)) != nil {
			e.host.Note("Endpoints that are written by hand are not mirrored to EndpointSlices")
		}
		return nil
	}
	existing := filter(getAll[*discoveryv1.EndpointSlice](e.api, e.indexes.dependents.sorted(service.UID)), func(s *discoveryv1.EndpointSlice) bool {
		return s.Labels[discoveryv1.LabelManagedBy] == sliceManager && !deleting(s)
	})
	wanted := e.slicesFor(service)
	for i := range max(len(existing), len(wanted)) {
		var err error
		switch {
		case i >= len(existing):
			_, err = e.create(sliceKind, wanted[i])
		case i >= len(wanted):
			err = e.remove(sliceKind, existing[i], metav1.DeleteOptions{})
		case !same(existing[i].Endpoints, wanted[i].Endpoints) || !same(existing[i].Ports, wanted[i].Ports) || !same(existing[i].Labels, wanted[i].Labels):
			_, err = edit(e.component, sliceKind, "", existing[i], func(s *discoveryv1.EndpointSlice) {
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
		slice := &discoveryv1.EndpointSlice{AddressType: discoveryv1.AddressTypeIPv4, ObjectMeta: metav1.ObjectMeta{
			Namespace: service.Namespace, GenerateName: service.Name + "-",
			Labels:          publishedLabels(service, labels.Set{discoveryv1.LabelServiceName: service.Name, discoveryv1.LabelManagedBy: sliceManager}),
			OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(service, corev1.SchemeGroupVersion.WithKind("Service"))},
		}}
		for _, port := range ports {
			slice.Ports = append(slice.Ports, discoveryv1.EndpointPort{Name: &port.Name, Port: &port.Port, Protocol: &port.Protocol, AppProtocol: port.AppProtocol})
		}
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
	unlessEmpty := func(text string) *string {
		if text == "" {
			return nil
		}
		return &text
	}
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
