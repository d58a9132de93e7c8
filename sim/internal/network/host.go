package network

import (
	"maps"
	"net"
	"os"
	"slices"
	"sync"
	"syscall"

	corev1 "k8s.io/api/core/v1"

	"github.com/squall/squall/sim/internal/pipe"
)

const firstEphemeralPort = 32768

// Host has one process's listeners and connections.
type Host struct {
	// pod is nil for a process that has no address, and is outside all policies.
	pod *corev1.Pod

	mu        sync.Mutex
	listeners map[int]*pipe.Listener
	conns     []*pipe.Conn
	ephemeral int
	closed    bool
}

// Listen opens a port, or an ephemeral one if port is 0. It is safe on any goroutine.
func (h *Host) Listen(port int) (net.Listener, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.closed {
		return nil, net.ErrClosed
	}
	address := h.address(port)
	if taken := h.listeners[address.Port]; taken != nil && !taken.Closed() {
		return nil, &net.OpError{Op: "listen", Net: "tcp", Addr: address, Err: os.NewSyscallError("bind", syscall.EADDRINUSE)}
	}
	listener := pipe.NewListener(address)
	h.listeners[address.Port] = listener
	return listener, nil
}

// address needs h.mu.
func (h *Host) address(port int) *net.TCPAddr {
	if port == 0 {
		port = firstEphemeralPort + h.ephemeral
		h.ephemeral++
	}
	address := &net.TCPAddr{Port: port}
	if h.pod != nil {
		address.IP = net.ParseIP(h.pod.Status.PodIP)
	}
	return address
}

func (h *Host) listener(port int) *pipe.Listener {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.listeners[port]
}

// Pair returns the ends of a connection from the host, which ends when the host is closed.
func (h *Host) Pair(to net.Addr) (client, server *pipe.Conn) {
	h.mu.Lock()
	client, server = pipe.Connect(h.address(0), to)
	h.mu.Unlock()
	h.track(client)
	return client, server
}

func (h *Host) track(conn *pipe.Conn) {
	conn.OnClose = func() {
		h.mu.Lock()
		defer h.mu.Unlock()
		h.conns = slices.DeleteFunc(h.conns, func(other *pipe.Conn) bool { return other == conn })
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.conns = append(h.conns, conn)
}

func (h *Host) close() {
	h.mu.Lock()
	listeners, conns := h.listeners, h.conns
	h.listeners, h.conns, h.closed = nil, nil, true
	h.mu.Unlock()
	for _, port := range slices.Sorted(maps.Keys(listeners)) {
		_ = listeners[port].Close()
	}
	for _, conn := range conns {
		_ = conn.Close()
	}
}
