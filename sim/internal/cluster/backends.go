package cluster

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/squall/squall/sim/internal/podspec"
	"github.com/squall/squall/sim/trace"
)

// publisher is what the Endpoints and EndpointSlice controllers share: they list the
// pods behind each Service. One starts only when somebody reads what it writes, since
// Squall's own network does not.
type publisher struct {
	component
	writes    kind
	queue     *queue[trace.Ref]
	selectors *selectors // nil until it starts
}

func (p *publisher) demand(ref trace.Ref) {
	if kindOf(ref) != p.writes || p.selectors != nil {
		return
	}
	p.selectors = newSelectors(podKind)
	for _, service := range list[*corev1.Service](p.api, serviceKind, "") {
		p.selectors.set(serviceKind.of(service), podSelector(service))
		p.queue.run(serviceKind.of(service))
	}
}

func (p *publisher) observe(change *trace.Change) {
	if p.selectors == nil {
		return
	}
	before, after := states[trace.Object](change)
	switch kindOf(change.Ref) {
	case serviceKind:
		_, service := states[*corev1.Service](change)
		p.selectors.set(change.Ref, podSelector(service))
		p.queue.add(change.Ref)
	case podKind:
		for _, pod := range without([]trace.Object{before, after}, nil) {
			p.queue.add(p.selectors.matching(pod)...)
		}
	case p.writes:
		if before != nil {
			p.queue.add(serviceKind.ref(change.Namespace, publishedFor(before)))
		}
	}
}

// podSelector is nil for a Service whose endpoints are not the controllers' to keep.
func podSelector(service *corev1.Service) *metav1.LabelSelector {
	if service == nil || len(service.Spec.Selector) == 0 || service.Spec.Type == corev1.ServiceTypeExternalName {
		return nil
	}
	return &metav1.LabelSelector{MatchLabels: service.Spec.Selector}
}

// backendGroup is pods that serve the same ports. A named target port may differ between pods.
type backendGroup struct {
	ports []corev1.EndpointPort
	pods  []*corev1.Pod
}

func (p *publisher) groups(service *corev1.Service) (groups []backendGroup) {
	for _, pod := range selected[*corev1.Pod](p.Cluster, podKind, service.Namespace, podSelector(service)) {
		if pod.Status.PodIP == "" || podEnded(pod) {
			continue
		}
		var ports []corev1.EndpointPort
		for _, port := range service.Spec.Ports {
			if number := targetPort(pod, port); number != 0 {
				ports = append(ports, corev1.EndpointPort{Name: port.Name, Port: number, Protocol: port.Protocol, AppProtocol: port.DeepCopy().AppProtocol})
			}
		}
		if group := find(groups, func(g *backendGroup) bool { return same(g.ports, ports) }); group != nil {
			group.pods = append(group.pods, pod)
		} else {
			groups = append(groups, backendGroup{ports, []*corev1.Pod{pod}})
		}
	}
	return groups
}

// targetPort is 0 if the pod has no port of that name.
func targetPort(pod *corev1.Pod, port corev1.ServicePort) int32 {
	if port.TargetPort.Type == intstr.Int {
		return port.TargetPort.IntVal
	}
	sidecars := filter(pod.Spec.InitContainers, func(c corev1.Container) bool { return podspec.IsSidecar(&c) })
	for _, container := range slices.Concat(pod.Spec.Containers, sidecars) {
		for _, own := range container.Ports {
			if own.Name == port.TargetPort.StrVal && own.Protocol == port.Protocol {
				return own.ContainerPort
			}
		}
	}
	return 0
}

// publishedLabels are the Service's, and the controller's own.
func publishedLabels(service *corev1.Service, own labels.Set) labels.Set {
	if headless(service) {
		own[corev1.IsHeadlessService] = ""
	}
	return labels.Merge(service.Labels, own)
}

func podReference(pod *corev1.Pod) *corev1.ObjectReference {
	return &corev1.ObjectReference{Kind: "Pod", Namespace: pod.Namespace, Name: pod.Name, UID: pod.UID}
}

// hostnameIn is the pod's DNS name under the Service, if it has one.
func hostnameIn(service *corev1.Service, pod *corev1.Pod) string {
	if pod.Spec.Subdomain != service.Name {
		return ""
	}
	return pod.Spec.Hostname
}
