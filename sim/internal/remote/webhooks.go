package remote

import (
	"encoding/json"
	"encoding/pem"
	"errors"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/squall/squall/sim/internal/apiserver"
	"github.com/squall/squall/sim/trace"
)

// webhooks is the loopback server that every webhook is pointed at. The handlers live
// in the world, so each call is passed to its goroutine.
type webhooks struct {
	*httptest.Server
	calls chan *webhookCall
}

type webhookCall struct {
	name, path     string
	review, answer []byte
	err            error
	answered       chan struct{}
}

func (s *Server) startWebhooks() {
	s.webhooks = webhooks{httptest.NewUnstartedServer(http.HandlerFunc(s.receiveWebhookCall)), make(chan *webhookCall, 64)}
	s.webhooks.Config.ErrorLog = log.New(io.Discard, "", 0) // the real server drops spare connections in mid-handshake
	s.webhooks.StartTLS()
}

func (s *Server) receiveWebhookCall(w http.ResponseWriter, r *http.Request) {
	name, path, _ := strings.Cut(strings.TrimPrefix(r.URL.Path, "/"), "/")
	call := &webhookCall{name: name, path: "/" + path, answered: make(chan struct{})}
	if call.review, call.err = io.ReadAll(r.Body); call.err != nil {
		return
	}
	select {
	case s.webhooks.calls <- call:
	case <-r.Context().Done():
		return
	}
	// The world's goroutine is either in await or free to take this.
	s.hooks.Post(func() {
		select {
		case next := <-s.webhooks.calls:
			s.answer(next)
		default:
		}
	})
	select {
	case <-call.answered:
	case <-r.Context().Done():
		return
	}
	if call.err != nil {
		http.Error(w, call.err.Error(), http.StatusBadGateway)
		return
	}
	w.Header().Set("Content-Type", runtime.ContentTypeJSON)
	_, _ = w.Write(call.answer) // fails only if the real server has given up
}

func (s *Server) answer(call *webhookCall) {
	defer close(call.answered)
	if call.answer, call.err = s.hooks.CallWebhook(call.name, call.path, call.review); errors.Is(call.err, apiserver.ErrNoHandler) {
		s.hooks.OnUnmodelled("the webhook " + call.name + ", which has no handler for " + call.path)
	}
}

// await runs request, and answers the webhook calls that the real server makes meanwhile.
func (s *Server) await(request func()) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		request()
	}()
	for {
		select {
		case call := <-s.webhooks.calls:
			s.answer(call)
		case <-done:
			return
		}
	}
}

// redirected returns the object with any webhooks that it names pointed at us.
func (w webhooks) redirected(ref trace.Ref, object trace.Object) (trace.Object, error) {
	if !configuresWebhooks(ref) && ref.Resource != definitions.Resource {
		return object, nil
	}
	data, err := json.Marshal(object)
	if err != nil {
		return nil, err
	}
	copied := &unstructured.Unstructured{}
	if err := copied.UnmarshalJSON(data); err != nil {
		return nil, err
	}
	conversion, _, _ := unstructured.NestedFieldNoCopy(copied.Object, "spec", "conversion", "webhook")
	if hook, ok := conversion.(map[string]any); ok {
		w.redirect(copied.GetName(), hook)
	}
	admission, _ := copied.Object["webhooks"].([]any)
	for _, item := range admission {
		if hook, ok := item.(map[string]any); ok {
			name, _ := hook["name"].(string)
			w.redirect(name, hook)
		}
	}
	return copied, nil
}

func (w webhooks) redirect(name string, hook map[string]any) {
	path, _, _ := unstructured.NestedString(hook, "clientConfig", "service", "path")
	address, _, _ := unstructured.NestedString(hook, "clientConfig", "url")
	if strings.HasPrefix(address, w.URL+"/") {
		return
	}
	if parsed, err := url.Parse(address); err == nil && address != "" {
		path = parsed.Path
	}
	hook["clientConfig"] = map[string]any{
		"url":      w.URL + "/" + url.PathEscape(name) + "/" + strings.TrimPrefix(path, "/"),
		"caBundle": pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: w.Certificate().Raw}),
	}
}

func configuresWebhooks(ref trace.Ref) bool {
	return strings.HasSuffix(ref.Resource, "webhookconfigurations")
}
