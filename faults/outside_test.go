package faults

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/remotecommand"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/trace"
)

func withStub(handler http.HandlerFunc) sim.Options {
	return sim.Options{Stubs: map[string]func() http.Handler{"cloud.test": func() http.Handler { return handler }}}
}

func numbering(made *atomic.Int32) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { _, _ = fmt.Fprintf(w, `{"id":"net-%d"}`, made.Add(1)) }
}

func postNetwork(ctx context.Context, _ kubernetes.Interface) error {
	request, _ := http.NewRequestWithContext(ctx, http.MethodPost, "https://cloud.test/networks?key=in-query", strings.NewReader("in-body"))
	request.Header.Set("Authorization", "Bearer in-header")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return errors.New("broken")
	}
	defer func() { _ = response.Body.Close() }()
	return errors.New(strings.TrimSpace(fmt.Sprint(response.StatusCode, " ", response.Header.Get("Retry-After"))))
}

func TestFaultsHitCallsToStubs(t *testing.T) {
	calls := trace.Match{Resource: trace.OutsideResource, Name: "cloud.test/*"}
	for _, c := range []struct {
		fault       Fault
		soon, later string
		made        int
	}{
		{Fault{Kind: Throttle, Match: calls, RetryAfter: 3 * time.Second}, "429 3", "429 3", 0},
		{Fault{Kind: ServerError, Match: calls, Code: 503}, "503", "503", 0},
		{Fault{Kind: RequestLost, Match: calls}, "broken", "broken", 0},
		{Fault{Kind: ReplyLost, Match: calls}, "broken", "broken", 1},
		{Fault{Kind: ReplyLost, Match: calls, Code: 504}, "504", "504", 1},
		{Fault{Kind: Latency, Match: calls}, errPending.Error(), "200", 1},
		{Fault{Kind: Pause, For: 5 * time.Second}, errPending.Error(), "200", 1},
		{Fault{Kind: Partition}, "broken", "broken", 0},
		{Fault{Kind: Crash, Match: calls}, "broken", "broken", 1},
		{Fault{Kind: Crash, Match: calls, Before: true}, "broken", "broken", 0},
		{Fault{Kind: Forbidden}, "200", "200", 1},
		{Fault{Kind: Conflict}, "200", "200", 1},
	} {
		t.Run(c.fault.String(), func(t *testing.T) {
			var made atomic.Int32
			onStageWith(t, withStub(numbering(&made)), func(t *testing.T, s *stage) {
				s.inject(c.fault)
				result := s.do(postNetwork)
				assert.EqualError(t, *result, c.soon)
				s.Advance(10 * time.Second)
				assert.EqualError(t, *result, c.later)
				assert.EqualValues(t, c.made, made.Load())
				assert.Len(t, s.events(trace.Handled, ""), c.made)
			})
		})
	}
}

func TestACallToAStubIsASiteAndIsSavedWithoutCredentials(t *testing.T) {
	record := onStageWith(t, withStub(numbering(&atomic.Int32{})), func(_ *testing.T, s *stage) { s.do(postNetwork) })
	var saved bytes.Buffer
	require.NoError(t, record.Save(&saved))
	assert.NotRegexp(t, "in-query|in-body|in-header|net-1", saved.String())
	loaded, err := trace.Load("saved", &saved)
	require.NoError(t, err)
	sites := Sites(loaded, []string{ReplyLost})
	require.Len(t, sites, 1)
	assert.Equal(t, "request operator create outside/cloud.test/networks in faults.postNetwork", sites[0].Name)
	for _, f := range sites[0].Faults {
		assert.NoError(t, f.Validate())
	}
}

func TestAStubMayStream(t *testing.T) {
	onStageWith(t, withStub(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.WriteString(w, "x")
		w.(http.Flusher).Flush()
		<-r.Context().Done()
	}), func(t *testing.T, s *stage) { assert.EqualError(t, *s.do(postNetwork), "200") })
}

func TestAnExecRunsThoughItsReplyIsLost(t *testing.T) {
	execs := trace.Match{Verb: "write", Resource: "pods/exec"}
	for kind, want := range map[string]int{RequestLost: 0, ReplyLost: 1, Crash: 1, Latency: 1} {
		var runs atomic.Int32
		count := func() sim.Command { return func(context.Context, sim.Invocation) error { runs.Add(1); return nil } }
		onStageWith(t, sim.Options{Exec: map[string]func() sim.Command{"server": count}}, func(t *testing.T, s *stage) {
			s.apply(server("db", "db"))
			s.Advance(time.Minute)
			s.inject(Fault{Kind: kind, Match: execs})
			s.do(func(ctx context.Context, c kubernetes.Interface) error {
				url := c.CoreV1().RESTClient().Post().Namespace("default").Resource("pods").Name("db").SubResource("exec").Param("command", "init").Param("stdout", "true").URL()
				executor, err := remotecommand.NewWebSocketExecutor(sim.Current().Config(), http.MethodGet, url.String())
				if err != nil {
					return err
				}
				return executor.StreamWithContext(ctx, remotecommand.StreamOptions{Stdout: io.Discard})
			})
			s.Advance(time.Minute)
			assert.Len(t, s.hits(), 1, kind)
			assert.EqualValues(t, want, runs.Load(), kind)
			assert.Len(t, s.events(trace.Handled, ""), want, kind)
		})
	}
}
