package programs_test

import (
	"context"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/rest"
	k8stesting "k8s.io/client-go/testing"

	"github.com/squall/squall/scenarios/catalog/internal/spark/programs"
)

func submission() programs.Submission {
	return programs.Submission{Name: "pi", Conf: map[string]string{"spark.kubernetes.container.image": "spark"}}
}

func TestClientFinishesOnlyWithItsDriver(t *testing.T) {
	succeed := func(w *world) { w.setStatus("pi-driver", corev1.PodStatus{Phase: corev1.PodSucceeded}) }
	for _, c := range []struct {
		name, defect string
		compacted    bool
		inGap        func(*world)
		// phase is what the client finishes with after the reconnect, if it does.
		phase string
	}{
		{name: "reconnect"},
		{name: "reconnect is harmless to ", defect: "watch-gone-as-finished"},
		{name: "410", compacted: true},
		{name: "410 with ", defect: "watch-gone-as-finished", compacted: true, phase: "Running"},
		{name: "ended in the gap", compacted: true, inGap: succeed, phase: "Succeeded"},
		{name: "deleted in the gap", compacted: true, inGap: func(w *world) { w.delete("pi-driver") }, phase: "Deleted"},
		{name: "replaced in the gap", compacted: true, inGap: func(w *world) { w.update("pi-driver", func(p *corev1.Pod) { p.UID = "new" }) }, phase: "Deleted"},
	} {
		t.Run(c.name+c.defect, func(t *testing.T) {
			simulate(t, c.defect, func(w *world) {
				streams := make(chan watch.Interface, 3)
				w.client.PrependWatchReactor("pods", func(action k8stesting.Action) (bool, watch.Interface, error) {
					options := action.(k8stesting.WatchActionImpl).ListOptions
					require.False(t, options.AllowWatchBookmarks)
					if c.compacted && options.ResourceVersion == "7" {
						gone := watch.NewRaceFreeFake()
						gone.Error(&apierrors.NewResourceExpired("too old").ErrStatus)
						return true, gone, nil
					}
					stream, err := w.client.Tracker().Watch(podResource, ns)
					streams <- stream
					return true, stream, err
				})
				w.failTwice("create", w.loseReply)
				w.spawn("client", func(ctx context.Context, host programs.Host) error {
					return programs.Submit(ctx, host, submission(), w.policies)
				})
				w.advance(time.Minute)
				w.update("pi-driver", func(p *corev1.Pod) { p.Status.Phase, p.ResourceVersion = corev1.PodRunning, "7" })
				w.advance(time.Hour)
				(<-streams).Stop()
				if c.inGap != nil {
					c.inGap(w)
				}
				w.advance(time.Minute)
				if c.phase == "" {
					w.expect(counts{"client-finished": 0})
					succeed(w)
					w.advance(time.Second)
					c.phase = "Succeeded"
				}
				w.expect(counts{"client-finished phase=" + c.phase: 1})
				require.Zero(t, w.process("client").code)
			})
		})
	}
}

type transport func(*http.Request) (*http.Response, error)

func (f transport) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

func TestHintsAreWaitedOut(t *testing.T) {
	const status = `{"kind":"Status","apiVersion":"v1","status":"Failure","reason":"TooManyRequests","code":429`
	for name, reply := range map[string]struct{ header, body string }{
		"header": {"40", status + `}`},
		"body":   {"", status + `,"details":{"retryAfterSeconds":40}}`},
	} {
		t.Run(name, func(t *testing.T) {
			simulate(t, "", func(w *world) {
				var sent []time.Time
				config := &rest.Config{Host: "http://api.invalid", Transport: transport(func(*http.Request) (*http.Response, error) {
					sent = append(sent, time.Now())
					header := http.Header{"Content-Type": {"application/json"}, "Retry-After": {reply.header}}
					return &http.Response{StatusCode: http.StatusTooManyRequests, Header: header, Body: io.NopCloser(strings.NewReader(reply.body))}, nil
				})}
				require.ErrorContains(t, programs.Submit(w.ctx, programs.Host{Config: config}, submission(), w.policies), "creating driver pod default/pi-driver")
				require.Greater(t, len(sent), 10)
				for i := 1; i < len(sent); i++ {
					require.GreaterOrEqual(t, sent[i].Sub(sent[i-1]), 40*time.Second)
				}
			})
		})
	}
}

func TestBadSubmission(t *testing.T) {
	for want, s := range map[string]programs.Submission{
		`application name "Pi"`:                {Name: "Pi"},
		"set spark.kubernetes.container.image": {Name: "pi"},
		"neither Config nor Client":            submission(),
	} {
		require.ErrorContains(t, programs.Submit(t.Context(), programs.Host{}, s, programs.Correct()), want)
	}
}
