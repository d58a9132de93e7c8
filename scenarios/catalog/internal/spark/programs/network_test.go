package programs_test

import (
	"context"
	"errors"
	"net"
	"strconv"
	"strings"
	"sync"
)

// network joins listeners and diallers with pipes.
type network struct {
	mu        sync.Mutex
	listeners map[string]*listener
	// drops, if set, says which dials hang.
	drops func(from, address string) bool
}

type listener struct {
	ctx   context.Context
	close context.CancelFunc
	port  int
	conns chan net.Conn
}

func (l *listener) Addr() net.Addr { return &net.TCPAddr{Port: l.port} }
func (l *listener) Close() error   { l.close(); return nil }
func (l *listener) Accept() (net.Conn, error) {
	select {
	case conn := <-l.conns:
		return conn, nil
	case <-l.ctx.Done():
		return nil, net.ErrClosed
	}
}

func (n *network) listen(host string, port int) *listener {
	n.mu.Lock()
	defer n.mu.Unlock()
	if port == 0 {
		port = 30000 + len(n.listeners)
	}
	l := &listener{port: port, conns: make(chan net.Conn)}
	l.ctx, l.close = context.WithCancel(context.Background())
	n.listeners[net.JoinHostPort(host, strconv.Itoa(port))] = l
	return l
}

func (n *network) dial(ctx context.Context, from, address string) (net.Conn, error) {
	if n.drops != nil && n.drops(from, address) {
		<-ctx.Done()
		return nil, ctx.Err()
	}
	n.mu.Lock()
	l := n.listeners[strings.Replace(address, "-svc:", ":", 1)]
	n.mu.Unlock()
	if l != nil {
		near, far := net.Pipe()
		select {
		case l.conns <- far:
			return near, nil
		case <-l.ctx.Done():
		}
	}
	return nil, errors.New("connection refused")
}
