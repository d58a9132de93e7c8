// Package network connects a world's processes to pods, Services and stubs, in memory.
// Unless it says otherwise, each function runs on the world's driver.
package network

import (
	"net"
	"net/http"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"

	"github.com/squall/squall/internal/policy/netpol"
	"github.com/squall/squall/sim/internal/pipe"
	"github.com/squall/squall/sim/trace"
)

var errRefused = os.NewSyscallError("connect", syscall.ECONNREFUSED)

// World is what a network needs to know of the cluster.
type World interface {
	Get(ref trace.Ref) trace.Object
	List(ref trace.Ref) []trace.Object
	// Resolve finds the pod and the port behind a name or an address.
	Resolve(namespace, host string, port int) (*corev1.Pod, int, bool)
	// RunsProgram reports whether any of a pod's containers has a program.
	RunsProgram(pod *corev1.Pod) bool
	Unmodelled(feature string)
}

// Network is that of one run.
type Network struct {
	world World
	hosts []*Host
	// stubs make the handlers of outside services. serving has those that were dialled.
	stubs   map[string]func() http.Handler
	serving map[string]*stub
	// known has every name and address that the cluster has had.
	known map[string]bool
	// closed is made with the first stub: waiting on a channel from outside the bubble would stop its clock.
	closed chan struct{}
}

// New returns a network with outside services, by host name or pattern.
func New(world World, stubs map[string]func() http.Handler) *Network {
	return &Network{world: world, stubs: stubs, serving: map[string]*stub{}, known: map[string]bool{}}
}

// Attach returns a host for a process. pod may be nil.
func (n *Network) Attach(pod *corev1.Pod) *Host {
	host := &Host{pod: pod, listeners: map[int]*pipe.Listener{}}
	n.hosts = append(n.hosts, host)
	return host
}

// Detach closes all that a host has open.
func (n *Network) Detach(host *Host) {
	n.hosts = slices.DeleteFunc(n.hosts, func(other *Host) bool { return other == host })
	host.close()
}

// Close stops the stubs.
func (n *Network) Close() {
	if n.closed != nil {
		close(n.closed)
	}
	for _, s := range n.serving {
		_ = s.listener.Close()
	}
}

// Learn must be shown every object that is written.
func (n *Network) Learn(object trace.Object) {
	switch o := object.(type) {
	case *corev1.Namespace:
		n.known["namespace "+o.Name] = true
	case *corev1.Service:
		n.known["service "+o.Namespace+"/"+o.Name], n.known[o.Spec.ClusterIP] = true, true
	case *corev1.Pod:
		n.known[o.Status.PodIP] = true
	}
}

// Connect dials host:port, and says how that went in a [trace.Dial] event. It returns
// neither a connection nor an error if the packets are dropped.
func (n *Network) Connect(from *Host, address string, relay Relay, event *trace.Event) (net.Conn, error) {
	event.Name, event.Fields = trace.DialRefused, map[string]string{"address": address}
	host, portText, _ := net.SplitHostPort(address)
	port, err := strconv.Atoi(portText)
	if err != nil {
		return nil, &net.AddrError{Err: "want host:port", Addr: address}
	}
	if stub := n.stub(host); stub != nil {
		return stub.connect(from, relay, event)
	}

	namespace := corev1.NamespaceDefault
	if from.pod != nil {
		namespace = from.pod.Namespace
	}
	pod, port, found := n.world.Resolve(namespace, host, port)
	if !found {
		if n.outsideCluster(namespace, host) {
			n.world.Unmodelled("the outside service " + host + ", which needs an entry in Options.Stubs")
		}
		return nil, &net.DNSError{Err: "no such host", Name: host, IsNotFound: true}
	}
	event.Ref = podRef(pod)
	if policy := n.blockingPolicy(from.pod, pod, port); policy != "" {
		event.Name, event.Fields["policy"] = trace.DialBlocked, policy
		return nil, nil
	}
	for _, to := range n.hosts {
		if to.pod != nil && to.pod.UID == pod.UID {
			if listener := to.listener(port); listener != nil {
				return join(from, to, listener, event)
			}
		}
	}
	if !n.world.RunsProgram(pod) {
		n.world.Unmodelled("the service at " + address + ", which needs an entry in Options.Images or Options.Stubs")
	}
	return nil, errRefused
}

func join(from, to *Host, listener *pipe.Listener, event *trace.Event) (net.Conn, error) {
	client, server := from.Pair(listener.Addr())
	to.track(server)
	return offer(listener, client, server, event)
}

func offer(listener *pipe.Listener, client, server *pipe.Conn, event *trace.Event) (net.Conn, error) {
	if !listener.Offer(server) {
		_, _ = client.Close(), server.Close()
		return nil, errRefused
	}
	event.Name = trace.DialConnected
	return client, nil
}

// outsideCluster is true for a host that no pod or Service of this run could have, as
// opposed to one that is not ready yet or has gone.
func (n *Network) outsideCluster(namespace, host string) bool {
	if ip := net.ParseIP(host); ip != nil {
		return !n.known[ip.String()]
	}
	labels := strings.Split(strings.TrimSuffix(host, "."), ".")
	if len(labels) == 1 {
		return host == "localhost"
	}
	// The forms are service.namespace, pod.service and pod.service.namespace.
	return !n.known["namespace "+labels[1]] && !n.known["service "+namespace+"/"+labels[1]] && (len(labels) == 2 || !n.known["namespace "+labels[2]])
}

func (n *Network) blockingPolicy(from, to *corev1.Pod, port int) string {
	if from == nil {
		return ""
	}
	if current, ok := n.world.Get(podRef(from)).(*corev1.Pod); ok && current.UID == from.UID {
		from = current
	}
	var policies []*networkingv1.NetworkPolicy
	for _, policy := range n.world.List(trace.Ref{Group: networkingv1.GroupName, Resource: "networkpolicies"}) {
		policies = append(policies, policy.(*networkingv1.NetworkPolicy))
	}
	return netpol.Blocking(policies, func(name string) map[string]string {
		if namespace := n.world.Get(trace.Ref{Resource: "namespaces", Name: name}); namespace != nil {
			return namespace.GetLabels()
		}
		return nil
	}, from, to, port)
}

func podRef(pod *corev1.Pod) trace.Ref {
	return trace.Ref{Resource: "pods", Namespace: pod.Namespace, Name: pod.Name}
}
