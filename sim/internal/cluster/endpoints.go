package cluster

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	"github.com/squall/squall/sim/trace"
)

const endpointsManagerLabel = "endpoints.kubernetes.io/managed-by"

// endpoints keeps the Endpoints of each Service that has a selector.
type endpoints struct{ publisher }

func newEndpoints(c component) observer {
	e := &endpoints{publisher{component: c, writes: endpointsKind}}
	e.queue = newQueue(c, e.sync)
	return e
}

func (e *endpoints) sync(ref trace.Ref) error {
	service, stored := get[*corev1.Service](e.api, ref), get[*corev1.Endpoints](e.api, endpointsKind.ref(ref.Namespace, ref.Name))
	if service == nil && stored != nil && stored.Labels[endpointsManagerLabel] != "" {
		return e.remove(endpointsKind, stored, metav1.DeleteOptions{})
	}
	if podSelector(service) == nil {
		return nil
	}
	subsets, marks := e.subsets(service), publishedLabels(service, labels.Set{endpointsManagerLabel: "endpoint-controller"})
	var err error
	if stored == nil {
		_, err = e.create(endpointsKind, &corev1.Endpoints{ObjectMeta: metav1.ObjectMeta{Namespace: ref.Namespace, Name: ref.Name, Labels: marks}, Subsets: subsets})
	} else if !same(stored.Subsets, subsets) || !labels.Equals(stored.Labels, marks) {
		_, err = edit(e.component, endpointsKind, "", stored, func(o *corev1.Endpoints) { o.Labels, o.Subsets = marks, subsets })
	}
	return err
}

func (e *endpoints) subsets(service *corev1.Service) (subsets []corev1.EndpointSubset) {
	all := service.Spec.PublishNotReadyAddresses
	for _, group := range e.groups(service) {
		subset := corev1.EndpointSubset{Ports: group.ports}
		for _, pod := range group.pods {
			address := corev1.EndpointAddress{IP: pod.Status.PodIP, Hostname: hostnameIn(service, pod), NodeName: ptr.To(pod.Spec.NodeName), TargetRef: podReference(pod)}
			switch {
			case all || podReady(pod) && !deleting(pod):
				subset.Addresses = append(subset.Addresses, address)
			case !deleting(pod):
				subset.NotReadyAddresses = append(subset.NotReadyAddresses, address)
			}
		}
		if len(subset.Addresses)+len(subset.NotReadyAddresses) > 0 && (len(group.ports) > 0 || len(service.Spec.Ports) == 0) {
			subsets = append(subsets, subset)
		}
	}
	return subsets
}
