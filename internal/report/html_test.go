package report

import (
	"compress/gzip"
	"encoding/base64"
	"io"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/squall/squall/internal/testkit/tracetest"
	"github.com/squall/squall/sim/trace"
)

func TestPagesHoldNoSecretAndNoMarkup(t *testing.T) {
	var run, soak strings.Builder
	require.NoError(t, HTML(&run, hostileRun()))
	require.NoError(t, SoakHTML(&soak, sampleSoak(), "."))
	packed := regexp.MustCompile(`data-trace="([^"]*)"`).FindStringSubmatch(run.String())[1]
	unzipped, err := gzip.NewReader(base64.NewDecoder(base64.RawURLEncoding, strings.NewReader(packed)))
	require.NoError(t, err)
	data, err := io.ReadAll(unzipped)
	require.NoError(t, err)
	for _, text := range []string{run.String(), soak.String(), string(data)} {
		assert.Contains(t, text, "REDACTED0001")
		for _, unwanted := range []string{password, base64.StdEncoding.EncodeToString([]byte(password)), "never-applied", "<img", "\x1b"} {
			assert.False(t, strings.Contains(text, unwanted), unwanted)
		}
	}
}

func TestHTMLNeedsARun(t *testing.T) {
	assert.ErrorContains(t, HTML(io.Discard), "at least one run")
}

func TestFaultWindows(t *testing.T) {
	b := tracetest.New()
	fire := func(kind, message string) { b.Add(trace.Event{Type: trace.Fault, Name: kind, Message: message}) }
	fire("pause", "operator is paused for 1m30s")
	fire("partition", "operator cannot reach the API server until healed")
	fire("eviction", "pods/p is evicted")
	throttle(b, "svc")
	b.Wait(6 * time.Second)
	throttle(b, "svc")
	b.Wait(114 * time.Second)
	throttle(b, "svc")
	b.Wait(time.Second)
	b.Heal()
	b.Wait(time.Hour)
	var got [][2]float64
	for _, w := range newPageData(b.Trace()).Windows {
		got = append(got, [2]float64{w.From / 1000, w.To / 1000})
	}
	assert.Equal(t, [][2]float64{{0, 90}, {0, 121}, {0, 0}, {0, 11}, {120, 121}}, got)
}

func TestALagLastsUntilItsLastLateEvent(t *testing.T) {
	b := tracetest.New()
	watching := b.Watch(tracetest.Operator, pods)
	b.Add(trace.Event{Type: trace.Fault, Name: "watch-lag", Call: watching, Message: "watch pods -> events arrive 2s late"})
	for i, lag := range []time.Duration{2 * time.Second, 2 * time.Second, 0} {
		write := b.Put(trace.User, tracetest.Pod(strconv.Itoa(i), nil))
		b.Wait(lag)
		b.Deliver(watching, write)
		b.Wait(30 * time.Second)
	}
	windows := newPageData(b.Trace()).Windows
	require.Len(t, windows, 1)
	assert.InDelta(t, 34_000, windows[0].To-windows[0].From, 20)
}

func TestAFailedCallShowsItsSourceAndItsNamespace(t *testing.T) {
	b := tracetest.New()
	b.Source = "operator/pod.go:7"
	b.Call(trace.Call{Verb: "create", Ref: trace.Ref{Resource: "pods", Namespace: "team-a"}}, trace.Reply{Code: 403})
	reply := newPageData(b.Trace()).Events[last(b)]
	assert.Equal(t, []string{"create pods in team-a -> 403 Forbidden", "operator/pod.go:7"}, []string{reply.Text, reply.Source})
}

func BenchmarkHTML(b *testing.B) {
	run := longRun(100_000)
	var page strings.Builder
	for b.Loop() {
		page.Reset()
		require.NoError(b, HTML(&page, run))
	}
	b.ReportMetric(float64(page.Len())/1e6, "MB/page")
}
