package podexec

import (
	"context"
	"net"
	"net/http"
	"reflect"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/httpstream"
	"k8s.io/apimachinery/pkg/util/httpstream/spdy"
	"k8s.io/apimachinery/pkg/util/remotecommand"
)

// spdyClient points to where the round tripper keeps the connection that it has dialled.
type spdyClient struct{ conn *net.Conn }

// spdyUpgrader reaches an unexported field, as the round tripper takes no dial function.
// Should a library rename it, exec is reported as not modelled.
func spdyUpgrader(base http.RoundTripper) Upgrader {
	roundTripper, ok := base.(*spdy.SpdyRoundTripper)
	if !ok {
		return nil
	}
	holder := reflect.ValueOf(roundTripper).Elem()
	if delegate := holder.FieldByName("delegate"); delegate.Kind() == reflect.Pointer { // in newer libraries
		holder = delegate.Elem()
	}
	field := holder.FieldByName("conn")
	if !field.IsValid() || field.Type() != reflect.TypeFor[net.Conn]() {
		return nil
	}
	return spdyClient{(*net.Conn)(field.Addr().UnsafePointer())}
}

func (spdyClient) Refuse(response *http.Response) (*http.Response, error) { return response, nil }

func (c spdyClient) Open(request *http.Request, session Session) (*http.Response, error) {
	const mostStreams = 5
	type opened struct {
		httpstream.Stream
		replied <-chan struct{}
	}
	arrivals := make(chan opened, mostStreams)
	server, err := spdy.NewServerConnection(session.Server, func(stream httpstream.Stream, replied <-chan struct{}) error {
		arrivals <- opened{stream, replied}
		return nil
	})
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(context.Background())
	go func() {
		<-server.CloseChan()
		cancel()
	}()
	go func() {
		want, streams := wantedBy(request.URL.Query()), map[string]httpstream.Stream{}
		for _, expected := range []bool{true, want.stdin, want.stdout, want.stderr, want.terminal} {
			if !expected {
				continue
			}
			select {
			case stream := <-arrivals:
				<-stream.replied
				streams[stream.Headers().Get(corev1.StreamType)] = stream
			case <-ctx.Done():
				return
			}
		}
		status := session.run(ctx, want, Streams{streams[corev1.StreamTypeStdin], streams[corev1.StreamTypeStdout], streams[corev1.StreamTypeStderr]})
		// These fail only if the client has hung up, which it does once it has read them all.
		_, _ = streams[corev1.StreamTypeError].Write(status)
		for _, name := range []string{corev1.StreamTypeStdout, corev1.StreamTypeStderr, corev1.StreamTypeError} {
			if stream := streams[name]; stream != nil {
				_ = stream.Close()
			}
		}
	}()
	*c.conn = session.Client
	header := http.Header{}
	header.Set(httpstream.HeaderConnection, httpstream.HeaderUpgrade)
	header.Set(httpstream.HeaderUpgrade, spdy.HeaderSpdy31)
	header.Set(httpstream.HeaderProtocolVersion, remotecommand.StreamProtocolV4Name)
	return &http.Response{StatusCode: http.StatusSwitchingProtocols, Header: header, Body: http.NoBody, Request: request}, nil
}
