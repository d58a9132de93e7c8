package cluster

import (
	"fmt"
	"net/netip"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/squall/squall/sim/trace"
)

// loadBalancers stands in for a cloud: it gives each LoadBalancer Service an address.
type loadBalancers struct {
	component
	queue  *queue[trace.Ref]
	lastIP netip.Addr
}

func newLoadBalancers(c component) observer {
	// The range is set aside for tests, and leads nowhere.
	l := &loadBalancers{component: c, lastIP: netip.MustParseAddr("198.18.0.0")}
	l.queue = newQueue(c, l.sync)
	return l
}

func awaitsBalancer(service *corev1.Service) bool {
	return service != nil && service.Spec.Type == corev1.ServiceTypeLoadBalancer && len(service.Status.LoadBalancer.Ingress) == 0 && !deleting(service)
}

func (l *loadBalancers) observe(change *trace.Change) {
	if _, service := states[*corev1.Service](change); awaitsBalancer(service) {
		l.queue.at(change.Ref, l.host.Now().Add(l.between(2*time.Second, 4*time.Second)))
	}
}

func (l *loadBalancers) sync(ref trace.Ref) error {
	service := get[*corev1.Service](l.api, ref)
	if !awaitsBalancer(service) {
		return nil
	}
	if class := service.Spec.LoadBalancerClass; class != nil {
		l.host.Note(fmt.Sprintf("nothing built in gives an address to a load balancer of the class %q", *class))
		return nil
	}
	ip, err := netip.ParseAddr(service.Spec.LoadBalancerIP)
	if err != nil {
		l.lastIP = l.lastIP.Next()
		ip = l.lastIP
	}
	_, err = edit(l.component, serviceKind, "status", service, func(s *corev1.Service) {
		s.Status.LoadBalancer.Ingress = []corev1.LoadBalancerIngress{{IP: ip.String(), IPMode: ptr.To(corev1.LoadBalancerIPModeVIP)}}
	})
	return err
}
