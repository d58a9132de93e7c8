package sim

import (
	"context"
	"fmt"
	"net"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/squall/squall/sim/trace"
)

// Listen accepts connections to the process's pod on a port, or on an ephemeral
// one if port is 0. The network is in memory.
func (p *Process) Listen(port int) (net.Listener, error) {
	if p.pod == nil {
		return nil, fmt.Errorf("%s cannot listen: only the program of a container has an address", p.name)
	}
	return p.sockets.Listen(port)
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
			event := p.event(trace.Dial, "")
			conn, err := w.network.Connect(p.sockets, address, p.relay(ctx, address), event)
			w.record(event)
			if conn != nil || err != nil {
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

// With these, a host is also the world as the network sees it.

func (h host) Get(ref trace.Ref) trace.Object    { return h.server.Get(ref) }
func (h host) List(ref trace.Ref) []trace.Object { return h.server.List(ref) }

func (h host) Resolve(namespace, name string, port int) (*corev1.Pod, int, bool) {
	return h.cluster.Resolve(namespace, name, port)
}

func (h host) RunsProgram(pod *corev1.Pod) bool {
	return slices.ContainsFunc(pod.Spec.Containers, func(c corev1.Container) bool { return h.programFor(pod, &c) != nil })
}
