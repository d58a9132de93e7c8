package pipe

import (
	"net"
	"sync"
)

// Listener hands out the connections offered to it.
type Listener struct {
	addr net.Addr

	mu      sync.Mutex
	changed sync.Cond
	waiting []net.Conn
	closed  bool
}

// NewListener returns an open listener.
func NewListener(addr net.Addr) *Listener {
	l := &Listener{addr: addr}
	l.changed.L = &l.mu
	return l
}

// Offer queues conn for Accept, and reports false if the listener is closed.
func (l *Listener) Offer(conn net.Conn) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.closed {
		l.waiting = append(l.waiting, conn)
		l.changed.Broadcast()
	}
	return !l.closed
}

// Accept implements net.Listener.
func (l *Listener) Accept() (net.Conn, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for len(l.waiting) == 0 && !l.closed {
		l.changed.Wait()
	}
	if l.closed {
		return nil, net.ErrClosed
	}
	conn := l.waiting[0]
	l.waiting = l.waiting[1:]
	return conn, nil
}

// Close also closes the connections that were never accepted.
func (l *Listener) Close() error {
	l.mu.Lock()
	waiting := l.waiting
	l.waiting, l.closed = nil, true
	l.changed.Broadcast()
	l.mu.Unlock()
	for _, conn := range waiting {
		_ = conn.Close()
	}
	return nil
}

// Closed reports whether Close was called.
func (l *Listener) Closed() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.closed
}

// Addr implements net.Listener.
func (l *Listener) Addr() net.Addr { return l.addr }
