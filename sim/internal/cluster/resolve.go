package cluster

import (
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/squall/squall/internal/policy/netpol"
)

// maxAliases bounds a chain of ExternalName Services.
const maxAliases = 8

// Resolve finds the pod and port that a TCP connection from a pod in
// fromNamespace would reach. host is a pod IP, a cluster IP, or a cluster DNS name
// of a Service or a pod. The seed picks among a Service's ready pods. The pod is
// shared, and must not be changed.
func (c *Cluster) Resolve(fromNamespace, host string, port int) (pod *corev1.Pod, targetPort int, ok bool) {
	for range maxAliases {
		service, pod := c.lookUp(fromNamespace, strings.ToLower(host))
		switch {
		case pod != nil:
			return pod, port, true
		case service == nil:
			return nil, 0, false
		case service.Spec.Type != corev1.ServiceTypeExternalName:
			return c.balance(service, port)
		}
		host = service.Spec.ExternalName
	}
	return nil, 0, false
}

func headless(service *corev1.Service) bool {
	return service.Spec.ClusterIP == "" || service.Spec.ClusterIP == corev1.ClusterIPNone
}

// lookUp follows a pod's DNS search path: its namespace, then svc, then the cluster.
func (c *Cluster) lookUp(namespace, host string) (*corev1.Service, *corev1.Pod) {
	if refs := c.indexes.addresses.sorted(host); len(refs) > 0 {
		return get[*corev1.Service](c.api, refs[0]), get[*corev1.Pod](c.api, refs[0])
	}
	names := []string{host + "." + namespace + ".svc", host + ".svc", host}
	if short, ok := strings.CutSuffix(strings.TrimSuffix(host, "."), ".cluster.local"); ok {
		names = []string{short}
	}
	for _, name := range names {
		if service, pod := c.record(strings.Split(name, ".")); service != nil || pod != nil {
			return service, pod
		}
	}
	return nil, nil
}

// record looks up a name within cluster.local.
func (c *Cluster) record(name []string) (*corev1.Service, *corev1.Pod) {
	switch zone := name[len(name)-1]; {
	case zone == "svc" && len(name) == 3:
		return get[*corev1.Service](c.api, serviceKind.ref(name[1], name[0])), nil
	case zone == "svc" && len(name) == 4:
		service := get[*corev1.Service](c.api, serviceKind.ref(name[2], name[1]))
		for _, pod := range c.backends(service) {
			if pod.Spec.Hostname == name[0] && pod.Spec.Subdomain == name[1] || pod.Status.PodIP == strings.ReplaceAll(name[0], "-", ".") {
				return nil, pod
			}
		}
	case zone == "pod" && len(name) == 3:
		if pods := getAll[*corev1.Pod](c.api, c.indexes.addresses.sorted(strings.ReplaceAll(name[0], "-", "."))); len(pods) > 0 {
			return nil, pods[0]
		}
	}
	return nil, nil
}

// backends are the pods to which a Service sends traffic.
func (c *Cluster) backends(service *corev1.Service) []*corev1.Pod {
	if service == nil {
		return nil
	}
	if len(service.Spec.Selector) == 0 {
		c.host.Unmodelled("connections to a Service without a selector")
		return nil
	}
	pods := selected[*corev1.Pod](c, podKind, service.Namespace, &metav1.LabelSelector{MatchLabels: service.Spec.Selector})
	up := filter(pods, func(pod *corev1.Pod) bool {
		return pod.Status.PodIP != "" && !podEnded(pod) && (service.Spec.PublishNotReadyAddresses || podReady(pod))
	})
	if service.Spec.PublishNotReadyAddresses {
		return up
	}
	// kube-proxy falls back on terminating pods when there are no others. DNS does not.
	if staying := filter(up, podActive); len(staying) > 0 || headless(service) {
		return staying
	}
	return up
}

func (c *Cluster) balance(service *corev1.Service, port int) (*corev1.Pod, int, bool) {
	pods := filter(c.backends(service), func(pod *corev1.Pod) bool { return portOn(pod, service, port) != 0 })
	if len(pods) == 0 {
		return nil, 0, false
	}
	pod := pods[c.random.Of("service", service.Namespace, service.Name).IntN(len(pods))]
	return pod, portOn(pod, service, port), true
}

// portOn maps a Service's port to the pod's, or to 0.
func portOn(pod *corev1.Pod, service *corev1.Service, port int) int {
	if headless(service) {
		return port // nothing stands between the client and the pod
	}
	switch p := find(service.Spec.Ports, func(p *corev1.ServicePort) bool { return int(p.Port) == port && p.Protocol == corev1.ProtocolTCP }); {
	case p == nil:
		return 0
	case p.TargetPort.Type == intstr.String:
		return netpol.NamedPort(pod, p.TargetPort.StrVal)
	default:
		return int(p.TargetPort.IntVal)
	}
}
