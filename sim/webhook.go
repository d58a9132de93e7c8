package sim

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"runtime/debug"
	"slices"
	"time"

	"github.com/squall/squall/sim/internal/apiserver"
)

// webhookTimeout is the real server's default.
const webhookTimeout = 10 * time.Second

// webhookPatience is how long the body waits for an operator to serve the webhooks that it ships.
const webhookPatience = time.Minute

// ServeWebhook answers the API server's webhook calls to a path for as long as the
// process lives. A [Manager] does this for the webhooks registered with it.
func (p *Process) ServeWebhook(path string, handler http.Handler) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.webhooks == nil {
		p.webhooks = map[string]http.Handler{}
	}
	p.webhooks[path] = handler
}

func (p *Process) webhook(path string) http.Handler {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.webhooks[path]
}

func (p *Process) servesWebhooks() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return len(p.webhooks) > 0
}

func convertsByWebhook(crd *apiserver.CRD) bool {
	conversion := crd.Object.Spec.Conversion
	return conversion != nil && conversion.Webhook != nil
}

// awaitWebhooks waits as a user does for a Deployment to be ready. An operator that makes
// its own certificate serves no webhook until it has seen that mounted.
func (w *World) awaitWebhooks() {
	serving := func() bool { return slices.ContainsFunc(w.roster.all, (*Process).servesWebhooks) }
	if len(w.options.Webhooks) > 0 || serving() {
		return
	}
	for waited := time.Duration(0); waited < webhookPatience && !serving(); waited += bootTime {
		w.Advance(bootTime)
	}
	w.Advance(bootTime) // its controllers may start only now
}

// callWebhook keeps the world running while it waits, as a handler may make
// requests of its own.
func (w *World) callWebhook(name, path string, review []byte) ([]byte, error) {
	for _, outage := range w.hooks.webhookOutages {
		if err := outage(name); err != nil {
			return nil, err
		}
	}
	handler, p, err := w.findWebhook(path)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(context.Background(), webhookTimeout)
	defer cancel()
	request := httptest.NewRequestWithContext(ctx, http.MethodPost, path, bytes.NewReader(review))
	request.Header.Set("Content-Type", "application/json")
	recorder, answered := httptest.NewRecorder(), false
	serve := func() {
		handler.ServeHTTP(recorder, request)
		w.inbox.post(noProcess, func() { answered = true })
	}
	if p != nil {
		p.whenRunning(func() { p.spawn(serve) })
	} else {
		go w.containPanic(name, serve)
	}
	w.inWebhook++
	w.runUntil(w.elapsed()+webhookTimeout, func() bool { return answered || p != nil && p.dead })
	w.inWebhook--
	switch {
	case !answered && p != nil && p.dead:
		return nil, errConnectionReset
	case !answered:
		return nil, context.DeadlineExceeded
	case recorder.Code != http.StatusOK:
		return nil, fmt.Errorf("the webhook answered %d: %s", recorder.Code, recorder.Body)
	}
	return recorder.Body.Bytes(), nil
}

func (w *World) containPanic(webhook string, serve func()) {
	defer func() {
		if r := recover(); r != nil {
			message := fmt.Sprintf("the handler of webhook %s panicked: %v\n%s", webhook, r, debug.Stack())
			w.inbox.post(noProcess, func() { w.unmodelled(message) })
		}
	}()
	serve()
}

// findWebhook prefers a replica that is not paused, as a Service would a ready one.
func (w *World) findWebhook(path string) (http.Handler, *Process, error) {
	if handler := w.options.Webhooks[path]; handler != nil {
		return handler, nil, nil
	}
	var found *Process
	for _, p := range w.roster.live {
		if p.webhook(path) != nil && (found == nil || found.paused) {
			found = p
		}
	}
	if found != nil {
		return found.webhook(path), found, nil
	}
	for _, p := range w.roster.all {
		if p.webhook(path) != nil {
			return nil, nil, errors.New("no endpoints available for the webhook's service")
		}
	}
	return nil, nil, apiserver.ErrNoHandler
}
