package network

import (
	"context"
	"net"
	"net/http"
	"sync"

	"github.com/squall/squall/internal/text/glob"
	"github.com/squall/squall/sim/internal/pipe"
	"github.com/squall/squall/sim/trace"
)

// Relay stands between one connection and a stub, and is given each request in turn.
type Relay func(stub http.Handler, w http.ResponseWriter, r *http.Request)

// stub is an outside service that has been dialled.
type stub struct {
	listener *pipe.Listener
	// relays has the Relay of each connection that is yet to be accepted.
	relays sync.Map
}

type relayKey struct{}

func (n *Network) stub(host string) *stub {
	key, found := glob.Best(n.stubs, host)
	if !found {
		return nil
	}
	if n.closed == nil {
		n.closed = make(chan struct{})
	}
	if n.serving[key] == nil {
		s, handler := &stub{listener: pipe.NewListener(&net.TCPAddr{})}, n.stubs[key]()
		n.serving[key] = s
		server := &http.Server{
			ConnContext: func(ctx context.Context, conn net.Conn) context.Context {
				relay, _ := s.relays.LoadAndDelete(conn)
				return context.WithValue(ctx, relayKey{}, relay)
			},
			Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { r.Context().Value(relayKey{}).(Relay)(handler, w, r) }),
		}
		go func() { _ = server.Serve(s.listener) }() // ends when the listener is closed
	}
	return n.serving[key]
}

func (s *stub) connect(from *Host, relay Relay, event *trace.Event) (net.Conn, error) {
	client, server := from.Pair(s.listener.Addr())
	s.relays.Store(server, relay)
	return offer(s.listener, client, server, event)
}

// Closed is closed when the run is over. It is safe on any goroutine.
func (n *Network) Closed() <-chan struct{} { return n.closed }
