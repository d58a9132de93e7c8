package sim

import (
	"context"
	"fmt"
	"maps"
	"net"
	"net/http"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"

	"github.com/squall/squall/internal/netpol"
	"github.com/squall/squall/sim/internal/pipe"
	"github.com/squall/squall/sim/trace"
)

const firstEphemeralPort = 32768

type network struct {
	// stubs are those that have been dialled, by their key in the options.
	stubs map[string]*pipe.Listener
	known map[string]bool
}

// sockets are a process's open listeners and connections.
type sockets struct {
	listeners map[int]*pipe.Listener
	conns     []*pipe.Conn
	ephemeral int
}

// Listen accepts connections to the process's pod on a port, or on an ephemeral
// one if port is 0. The network is in memory.
func (p *Process) Listen(port int) (net.Listener, error) {
	if p.pod == nil {
		return nil, fmt.Errorf("%s cannot listen: only the program of a container has an address", p.name)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	address := p.address(port)
	if taken := p.sockets.listeners[address.Port]; taken != nil && !taken.Closed() {
		return nil, &net.OpError{Op: "listen", Net: "tcp", Addr: address, Err: os.NewSyscallError("bind", syscall.EADDRINUSE)}
	}
	listener := pipe.NewListener(address)
	select {
	case <-p.severed:
		return nil, net.ErrClosed
	default:
	}
	if p.sockets.listeners == nil {
		p.sockets.listeners = map[int]*pipe.Listener{}
	}
	p.sockets.listeners[address.Port] = listener
	return listener, nil
}

// address needs p.mu.
func (p *Process) address(port int) *net.TCPAddr {
	if port == 0 {
		port = firstEphemeralPort + p.sockets.ephemeral
		p.sockets.ephemeral++
	}
	address := &net.TCPAddr{Port: port}
	if p.pod != nil {
		address.IP = net.ParseIP(p.pod.Status.PodIP)
	}
	return address
}

// Dial connects to a pod's address, a Service's name or address, or a stub. It has
// the shape of net.Dialer.DialContext. A connection that a NetworkPolicy drops
// hangs until ctx ends. Operators and clients are outside all policies.
func (p *Process) Dial(ctx context.Context, network, address string) (net.Conn, error) {
	type result struct {
		conn net.Conn
		err  error
	}
	w, results := p.world, make(chan result, 1)
	p.post(func() {
		w.after(p.latency("dial", address), func() {
			if p.dead || ctx.Err() != nil {
				return
			}
			if conn, err := w.connect(p, address); conn != nil || err != nil {
				results <- result{conn, err}
			}
		})
	})
	var r result
	select {
	case r = <-results:
	case <-ctx.Done():
		r.err = ctx.Err()
	case <-p.severed:
		r.err = p.deadEnd(ctx)
	}
	if r.err != nil {
		return nil, &net.OpError{Op: "dial " + address, Net: network, Err: r.err}
	}
	return r.conn, nil
}

var errConnectionRefused = os.NewSyscallError("connect", syscall.ECONNREFUSED)

// connect returns neither a connection nor an error if the packets are dropped.
func (w *World) connect(from *Process, address string) (net.Conn, error) {
	host, portText, _ := net.SplitHostPort(address)
	port, err := strconv.Atoi(portText)
	if err != nil {
		return nil, &net.AddrError{Err: "want host:port", Addr: address}
	}
	event := from.event(trace.Dial, trace.DialRefused)
	event.Fields = map[string]string{"address": address}
	defer w.record(event)
	if stub := w.stub(host); stub != nil {
		return w.join(from, nil, stub, event)
	}

	namespace := corev1.NamespaceDefault
	if from.pod != nil {
		namespace = from.pod.Namespace
	}
	pod, port, found := w.cluster.Resolve(namespace, host, port)
	if !found {
		if w.outsideCluster(namespace, host) {
			w.unmodelled("the outside service " + host + ", which needs an entry in Options.Stubs")
		}
		return nil, &net.DNSError{Err: "no such host", Name: host, IsNotFound: true}
	}
	event.Ref = podRef(pod)
	if policy := w.blockingPolicy(from, pod, port); policy != "" {
		event.Name, event.Fields["policy"] = trace.DialBlocked, policy
		return nil, nil
	}
	for _, to := range w.roster.live {
		if to.pod != nil && to.pod.UID == pod.UID {
			if listener := to.listener(port); listener != nil {
				return w.join(from, to, listener, event)
			}
		}
	}
	if !slices.ContainsFunc(pod.Spec.Containers, func(c corev1.Container) bool { return w.programFor(pod, &c) != nil }) {
		w.unmodelled("the service at " + address + ", which needs an entry in Options.Images or Options.Stubs")
	}
	return nil, errConnectionRefused
}

// outsideCluster is true for a host that no pod or Service of this run could have, as
// opposed to one that is not ready yet or has gone.
func (w *World) outsideCluster(namespace, host string) bool {
	if ip := net.ParseIP(host); ip != nil {
		return !w.network.known[ip.String()]
	}
	labels := strings.Split(strings.TrimSuffix(host, "."), ".")
	if len(labels) == 1 {
		return host == "localhost"
	}
	// The forms are service.namespace, pod.service and pod.service.namespace.
	known := w.network.known
	return !known["namespace "+labels[1]] && !known["service "+namespace+"/"+labels[1]] && (len(labels) == 2 || !known["namespace "+labels[2]])
}

// learn keeps every name and address that the cluster has had.
func (n *network) learn(object trace.Object) {
	if n.known == nil {
		n.known = map[string]bool{}
	}
	switch o := object.(type) {
	case *corev1.Namespace:
		n.known["namespace "+o.Name] = true
	case *corev1.Service:
		n.known["service "+o.Namespace+"/"+o.Name], n.known[o.Spec.ClusterIP] = true, true
	case *corev1.Pod:
		n.known[o.Status.PodIP] = true
	}
}

func (p *Process) listener(port int) *pipe.Listener {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.sockets.listeners[port]
}

func (w *World) join(from, to *Process, listener *pipe.Listener, event *trace.Event) (net.Conn, error) {
	from.mu.Lock()
	client, server := pipe.Connect(from.address(0), listener.Addr())
	from.mu.Unlock()
	from.track(client)
	if to != nil {
		to.track(server)
	}
	if !listener.Offer(server) {
		_, _ = client.Close(), server.Close()
		return nil, errConnectionRefused
	}
	event.Name = trace.DialConnected
	return client, nil
}

// track has a connection closed when the process dies.
func (p *Process) track(conn *pipe.Conn) {
	conn.OnClose = func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.sockets.conns = slices.DeleteFunc(p.sockets.conns, func(other *pipe.Conn) bool { return other == conn })
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.sockets.conns = append(p.sockets.conns, conn)
}

func (w *World) blockingPolicy(from *Process, to *corev1.Pod, port int) string {
	if from.pod == nil {
		return ""
	}
	source := from.pod
	if current, ok := w.server.Get(podRef(source)).(*corev1.Pod); ok && current.UID == source.UID {
		source = current
	}
	var policies []*networkingv1.NetworkPolicy
	for _, policy := range w.server.List(trace.Ref{Group: networkingv1.GroupName, Resource: "networkpolicies"}) {
		policies = append(policies, policy.(*networkingv1.NetworkPolicy))
	}
	return netpol.Blocking(policies, func(name string) map[string]string {
		if namespace := w.server.Get(trace.Ref{Resource: "namespaces", Name: name}); namespace != nil {
			return namespace.GetLabels()
		}
		return nil
	}, source, to, port)
}

func (w *World) stub(host string) *pipe.Listener {
	key, found := bestPattern(w.options.Stubs, host)
	if !found {
		return nil
	}
	if w.network.stubs[key] == nil {
		if w.network.stubs == nil {
			w.network.stubs = map[string]*pipe.Listener{}
		}
		listener := pipe.NewListener(&net.TCPAddr{})
		w.network.stubs[key] = listener
		server := &http.Server{Handler: w.options.Stubs[key]()}
		go func() { _ = server.Serve(listener) }() // ends when the listener is closed
	}
	return w.network.stubs[key]
}

func (p *Process) closeSockets() {
	p.mu.Lock()
	open := p.sockets
	p.sockets.conns = nil
	p.mu.Unlock()
	for _, port := range slices.Sorted(maps.Keys(open.listeners)) {
		_ = open.listeners[port].Close()
	}
	for _, conn := range open.conns {
		_ = conn.Close()
	}
}

func (n *network) close() {
	for _, listener := range n.stubs {
		_ = listener.Close()
	}
}
