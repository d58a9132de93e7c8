// Package kube makes patient requests to the API server: bounded in time,
// backed off, and never sooner than the server asked.
package kube

import (
	"context"
	"net/http"
	"strconv"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"

	"github.com/squall/squall/scenarios/catalog/internal/spark/programs/internal/proc"
)

const (
	requestTimeout = 30 * time.Second
	maxBackoff     = 32 * time.Second
)

// Connect returns a client whose Retry-After headers reach a Pacer.
func Connect(config *rest.Config) (typedcorev1.PodsGetter, error) {
	config = rest.CopyConfig(config)
	if config.QPS == 0 {
		config.QPS = -1 // Spark's client has no rate limiter.
	}
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return hintReader{next} })
	return typedcorev1.NewForConfig(config)
}

// hintReader exists because client-go drops the header once it stops resending.
type hintReader struct{ next http.RoundTripper }

type pacerKey struct{}

func (h hintReader) RoundTrip(request *http.Request) (*http.Response, error) {
	// A timeout cuts client-go's own wait short, and it then resends at once.
	if err := request.Context().Err(); err != nil {
		if request.Body != nil {
			_ = request.Body.Close()
		}
		return nil, err
	}
	response, err := h.next.RoundTrip(request)
	if pacer, ok := request.Context().Value(pacerKey{}).(*Pacer); ok && err == nil {
		if seconds, err := strconv.Atoi(response.Header.Get("Retry-After")); err == nil {
			pacer.delay(time.Duration(seconds) * time.Second)
		}
	}
	return response, err
}

// Pacer spaces out the requests of one goroutine.
type Pacer struct {
	host     proc.Host
	failures int
	next     time.Time
}

// NewPacer returns a pacer that allows a request at once.
func NewPacer(host proc.Host) *Pacer { return &Pacer{host: host} }

// Next is the earliest time for another request.
func (p *Pacer) Next() time.Time { return p.next }

// Failing reports whether the last request failed.
func (p *Pacer) Failing() bool { return p.failures > 0 }

// Do waits for its turn and makes one request.
func (p *Pacer) Do(ctx context.Context, request func(context.Context) error) error {
	if !p.wait(ctx) {
		return ctx.Err()
	}
	timed, cancel := p.host.Clock.WithTimeout(p.attach(ctx), requestTimeout)
	defer cancel()
	err := request(timed)
	if err == nil {
		p.failures = 0
	} else if ctx.Err() == nil {
		p.host.Log.Info("API request failed", "error", err.Error())
		p.fail(err)
	}
	return err
}

func (p *Pacer) attach(ctx context.Context) context.Context {
	return context.WithValue(ctx, pacerKey{}, p)
}

func (p *Pacer) wait(ctx context.Context) bool {
	return p.host.Sleep(ctx, p.next.Sub(p.host.Clock.Now()))
}

func (p *Pacer) fail(err error) {
	p.failures++
	p.delay(proc.Backoff(p.failures, maxBackoff))
	if seconds, ok := apierrors.SuggestsClientDelay(err); ok {
		p.delay(time.Duration(seconds) * time.Second)
	}
}

func (p *Pacer) delay(d time.Duration) {
	if t := p.host.Clock.Now().Add(d); t.After(p.next) {
		p.next = t
	}
}
