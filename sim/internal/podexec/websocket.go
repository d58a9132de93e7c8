package podexec

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"sync"

	"github.com/gorilla/websocket"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/httpstream"
	"k8s.io/apimachinery/pkg/util/remotecommand"
	clientsocket "k8s.io/client-go/transport/websocket"

	"github.com/squall/squall/sim/internal/pipe"
)

var protocols = []string{remotecommand.StreamProtocolV5Name}

type webSocketClient struct{ *clientsocket.RoundTripper }

func webSocketUpgrader(base http.RoundTripper) Upgrader {
	if roundTripper, ok := base.(*clientsocket.RoundTripper); ok {
		return webSocketClient{roundTripper}
	}
	return nil
}

func (webSocketClient) Refuse(response *http.Response) (*http.Response, error) {
	defer func() { _ = response.Body.Close() }()
	var refusal apierrors.StatusError
	if json.NewDecoder(response.Body).Decode(&refusal.ErrStatus) != nil {
		return nil, &httpstream.UpgradeFailureError{Cause: fmt.Errorf("%w (%s)", websocket.ErrBadHandshake, response.Status)}
	}
	return nil, &httpstream.UpgradeFailureError{Cause: &refusal}
}

func (c webSocketClient) Open(request *http.Request, session Session) (response *http.Response, err error) {
	listener := pipe.NewListener(session.Server.LocalAddr())
	listener.Offer(session.Server)
	defer func() { _ = listener.Close() }()
	server := &http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if conn, err := (&websocket.Upgrader{Subprotocols: protocols}).Upgrade(w, r, nil); err == nil {
			session.serveWebSocket(conn, wantedBy(request.URL.Query()))
		}
	})}
	go func() { _ = server.Serve(listener) }() // ends when the listener is closed
	dialer := websocket.Dialer{
		Subprotocols:   protocols,
		NetDialContext: func(context.Context, string, string) (net.Conn, error) { return session.Client, nil },
	}
	c.Conn, response, err = dialer.DialContext(request.Context(), "ws://"+request.URL.Host, nil)
	return response, err
}

// serveWebSocket speaks the protocol in which a message's first byte is its stream.
func (s Session) serveWebSocket(conn *websocket.Conn, want wanted) {
	ctx, cancel := context.WithCancel(context.Background())
	stdin := pipe.NewBuffer()
	go func() {
		defer cancel()
		defer stdin.End(io.EOF)
		for {
			switch _, message, err := conn.ReadMessage(); {
			case err != nil:
				_ = conn.Close()
				return
			case len(message) > 1 && message[0] == remotecommand.StreamStdIn:
				_, _ = stdin.Write(message[1:])
			case len(message) > 1 && message[0] == remotecommand.StreamClose && message[1] == remotecommand.StreamStdIn:
				stdin.End(io.EOF)
			}
		}
	}()
	var writing sync.Mutex
	stream := func(number byte) io.Writer { return webSocketStream{conn, &writing, number} }
	status := s.run(ctx, want, Streams{stdin, stream(remotecommand.StreamStdOut), stream(remotecommand.StreamStdErr)})
	// These fail only if the client has hung up.
	_, _ = stream(remotecommand.StreamErr).Write(status)
	_ = conn.WriteMessage(websocket.CloseMessage, websocket.FormatCloseMessage(websocket.CloseNormalClosure, ""))
}

type webSocketStream struct {
	conn    *websocket.Conn
	writing *sync.Mutex
	number  byte
}

func (s webSocketStream) Write(data []byte) (int, error) {
	s.writing.Lock()
	defer s.writing.Unlock()
	if err := s.conn.WriteMessage(websocket.BinaryMessage, append([]byte{s.number}, data...)); err != nil {
		return 0, err
	}
	return len(data), nil
}
