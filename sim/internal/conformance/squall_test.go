package conformance

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"
	"sigs.k8s.io/yaml"

	"github.com/squall/squall/sim/internal/apiserver"
)

var compiledDefinitions = sync.OnceValues(func() (compiled []*apiserver.CRD, err error) {
	for _, definition := range sharedDefinitions {
		document, err := yaml.YAMLToJSON([]byte(definition))
		if err != nil {
			return nil, err
		}
		crd, err := apiserver.LoadCRD(document)
		if err != nil {
			return nil, err
		}
		compiled = append(compiled, crd)
	}
	return compiled, nil
})

// bareAPIServer is Squall's API server with no controllers, on a virtual clock.
func bareAPIServer(t *testing.T, play func(*testing.T, *backend)) { simulatedAPIServer(t, true, play) }

// lazyAPIServer puts managed fields off until an object is applied, as a user's run does.
func lazyAPIServer(t *testing.T, play func(*testing.T, *backend)) { simulatedAPIServer(t, false, play) }

func simulatedAPIServer(t *testing.T, eager bool, play func(*testing.T, *backend)) {
	definitions, err := compiledDefinitions()
	require.NoError(t, err)
	synctest.Test(t, func(t *testing.T) {
		b := &backend{url: "http://squall.invalid", webhooks: http.NewServeMux(), webhookURL: "https://webhooks.invalid"}
		server := apiserver.New(apiserver.Options{
			Now: time.Now, CRDs: definitions, EagerManagedFields: eager,
			OnUnmodelled: func(feature string) { t.Log("unmodelled:", feature) },
			CallWebhook:  func(_, path string, review []byte) ([]byte, error) { return callInProcess(b.webhooks, path, review) },
		})
		b.transport = &direct{server: server}
		b.compact = func(int64) error { server.Compact(); return nil }
		play(t, b)
	})
}

func callInProcess(handler http.Handler, path string, review []byte) ([]byte, error) {
	response := httptest.NewRecorder()
	handler.ServeHTTP(response, httptest.NewRequest(http.MethodPost, path, bytes.NewReader(review)))
	if response.Code != http.StatusOK {
		return nil, fmt.Errorf("the webhook answered %d", response.Code)
	}
	return response.Body.Bytes(), nil
}

// direct is the least that turns the passive server into a RoundTripper. Only the
// case's goroutine touches the server; watch events are copied out after each request.
type direct struct {
	server  *apiserver.Server
	streams []*stream
}

func (d *direct) RoundTrip(request *http.Request) (*http.Response, error) {
	body, err := io.ReadAll(request.Body)
	if err != nil {
		return nil, err
	}
	// Time passes between requests, as it does on a real server.
	time.Sleep(time.Millisecond)
	parsed := d.server.Parse(request, body)
	if namespace, name, err := serviceaccount.SplitUsername(request.Header.Get("Impersonate-User")); err == nil {
		parsed.Account = namespace + "/" + name
	}
	served := d.server.Serve(parsed)
	response := &http.Response{StatusCode: served.Code, Header: served.Header, Body: io.NopCloser(bytes.NewReader(served.Body))}
	if served.Watch != nil {
		opened := newStream(served.Watch)
		d.streams, response.Body = append(d.streams, opened), opened
	}
	for _, s := range d.streams {
		s.fill()
	}
	return response, nil
}

// stream is the body of a watch.
type stream struct {
	watch  *apiserver.Watch
	frames chan []byte
	unread []byte
	// expired is nil for a watch with no timeout.
	expired <-chan time.Time
	ended   bool
}

func newStream(watch *apiserver.Watch) *stream {
	s := &stream{watch: watch, frames: make(chan []byte, 1000)}
	if watch.Timeout > 0 {
		s.expired = time.After(watch.Timeout)
	}
	return s
}

func (s *stream) fill() {
	for !s.ended {
		frame, ok := s.watch.Next()
		if !ok {
			return
		}
		s.frames <- frame.Data
		if frame.Last {
			_ = s.Close()
		}
	}
}

func (s *stream) Read(buffer []byte) (int, error) {
	for len(s.unread) == 0 {
		open := false
		select {
		case s.unread, open = <-s.frames:
		case <-s.expired:
		}
		if !open {
			return 0, io.EOF
		}
	}
	count := copy(buffer, s.unread)
	s.unread = s.unread[count:]
	return count, nil
}

func (s *stream) Close() error {
	if !s.ended {
		s.ended = true
		s.watch.Close()
		close(s.frames)
	}
	return nil
}
