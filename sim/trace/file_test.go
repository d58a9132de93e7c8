package trace_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/squall/squall/internal/testkit/tracetest"
	"github.com/squall/squall/sim/trace"
)

// busyTrace has an event with each of the parts that a file must keep.
func busyTrace(pods int) *trace.Trace {
	b := tracetest.New()
	widget := tracetest.Set(tracetest.Custom("example.com/v1", "Widget", "w"), "spec", "{size: 9007199254740993, note: '<a>'}")
	b.Put(trace.User, widget)
	watching := b.Watch(tracetest.Operator, trace.Ref{Resource: "pods"})
	for i := range pods {
		b.Wait(1500 * time.Microsecond)
		pod := tracetest.Pod(fmt.Sprint("p", i), widget, "role", "worker")
		b.Deliver(watching, b.Put(tracetest.Operator, pod))
		pod.Status.Phase = corev1.PodFailed
		b.Put(tracetest.Operator, pod)
		b.Delete("kubelet", pod)
	}
	b.Call(trace.Call{Verb: "get", Ref: tracetest.RefOf(widget)}, trace.Reply{Code: 429, RetryAfter: time.Second, Fault: "throttle"})
	b.EndWatch(watching, trace.WatchExpired)
	b.Add(trace.Event{Type: trace.Process, Name: trace.ProcessPanicked, Stack: "main.go:1", Fields: map[string]string{"source": "a/b.go:1"}})
	b.Add(trace.Event{Type: trace.Log, Message: "two\nlines", Fields: map[string]string{"stacktrace": "/src/a.go:1"}})
	b.Settle(trace.Probe{Kind: trace.ProbeCollection, Path: "R.m", Size: 1, Entries: [][]string{{"default/w"}}}, trace.Probe{Kind: trace.ProbeGoroutines, Path: "a/b.go:2", Size: 1})
	t := b.Trace()
	t.Seed, t.Exact = 1<<63+1, true
	return t
}

func saved(t *testing.T, tr *trace.Trace) string {
	t.Helper()
	var file bytes.Buffer
	require.NoError(t, tr.Save(&file))
	return file.String()
}

func reloaded(t *testing.T, tr *trace.Trace) *trace.Trace {
	t.Helper()
	loaded, err := trace.Load("t.jsonl", strings.NewReader(saved(t, tr)))
	require.NoError(t, err)
	return loaded
}

func first(tr *trace.Trace, typ trace.Type) *trace.Event {
	for e := range tr.Of(typ) {
		return e
	}
	return nil
}

func TestLoadReadsWhatSaveWrote(t *testing.T) {
	original := busyTrace(1)
	loaded := reloaded(t, original)
	assert.Equal(t, saved(t, original), saved(t, loaded))
	assert.Equal(t, original.Seed, loaded.Seed)
	assert.True(t, loaded.Exact)
	assert.True(t, original.Start.Equal(loaded.Start))
	assert.Equal(t, trace.RoleOperator, loaded.Role(tracetest.Operator))
	require.Len(t, loaded.Events, len(original.Events))
	for i, want := range original.Events {
		got := loaded.Events[i]
		assert.Equal(t, []any{want.At, want.Type, want.Message, want.Stack, want.Call, want.Reply, want.Probes}, []any{got.At, got.Type, got.Message, got.Stack, got.Call, got.Reply, got.Probes})
	}
	assert.Same(t, first(loaded, trace.Request).Call, first(loaded, trace.Delivery).Call)
	assert.Equal(t, first(original, trace.Write).Change.Object, first(loaded, trace.Write).Change.Object.(*unstructured.Unstructured))

	update := loaded.WriteOf(trace.Version{Revision: 3}).Change
	assert.Equal(t, corev1.PodFailed, update.Object.(*corev1.Pod).Status.Phase)
	assert.Same(t, loaded.Object(trace.Version{Revision: 2}), update.Previous)
	assert.Len(t, loaded.Live(), 1)
}

func TestALoadedTraceKeepsItsDigestUntilItGrows(t *testing.T) {
	original := busyTrace(1)
	first(original, trace.Request).Call.Body = []byte("as: YAML") // which is saved as JSON
	loaded := reloaded(t, original)
	assert.Equal(t, original.Digest(), loaded.Digest())
	loaded.Append(&trace.Event{Type: trace.Note})
	assert.NotEqual(t, original.Digest(), loaded.Digest())
}

func TestTracesAsPeopleSaveThemLoadAlike(t *testing.T) {
	clean := saved(t, busyTrace(1))
	windows := strings.ReplaceAll(clean, "\n", "\r\n")
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(windows)
	require.NoError(t, err)
	for _, file := range []string{windows, "\ufeff" + clean, utf16, "\n" + clean + "\n \n", strings.TrimSpace(clean)} {
		loaded, err := trace.Load("t.jsonl", strings.NewReader(file))
		require.NoError(t, err)
		assert.Equal(t, clean, saved(t, loaded))
	}
}

func TestACustomKindLoadsWholeThoughClientGoKnowsIt(t *testing.T) {
	scheme.Scheme.AddKnownTypeWithName(schema.GroupVersionKind{Group: "example.com", Version: "v1", Kind: "Registered"}, &metav1.PartialObjectMetadata{})
	b, object := tracetest.New(), tracetest.Set(tracetest.Custom("example.com/v1", "Registered", "r"), "spec", "{size: 1}")
	b.Put(trace.User, object)
	assert.Equal(t, first(b.Trace(), trace.Write).Change.Object, first(reloaded(t, b.Trace()), trace.Write).Change.Object)
}

func FuzzLoad(f *testing.F) {
	var seed bytes.Buffer
	require.NoError(f, busyTrace(1).Save(&seed))
	f.Add(seed.String())
	f.Add(`{"format":"squall-trace","version":1}` + "\n" + `{"type":"write","change":{"type":"ADDED","resource":"secrets"},"object":{"apiVersion":"v1","kind":"Secret","data":{"a":"YQ=="}}}`)
	f.Fuzz(func(t *testing.T, file string) {
		loaded, err := trace.Load("t.jsonl", strings.NewReader(file))
		if err != nil {
			assert.Regexp(t, `^t.jsonl:\d+: `, err.Error())
			return
		}
		assert.Len(t, reloaded(t, loaded).Events, len(loaded.Events))
	})
}

func TestSaveKeepsACallThatHasNoRequestEvent(t *testing.T) {
	b := tracetest.New()
	call := &trace.Call{ID: 7, Verb: "list"}
	b.Add(trace.Event{Type: trace.Fault, Call: call})
	b.Answer(call, trace.Reply{Code: 500})
	assert.Equal(t, call, first(reloaded(t, b.Trace()), trace.Response).Call)
}

func TestSaveReportsAFailedWrite(t *testing.T) {
	reader, writer := io.Pipe()
	full := errors.New("disk full")
	require.NoError(t, reader.CloseWithError(full))
	assert.ErrorIs(t, busyTrace(1).Save(writer), full)
}

func TestLoadNamesFileLineAndCause(t *testing.T) {
	const head = `{"format":"squall-trace","version":1}` + "\n"
	const note = `{"type":"note"}` + "\n"
	for file, want := range map[string]string{
		"":                                      "t.jsonl:1: not a Squall trace",
		"kind: Scenario\n":                      "t.jsonl:1: not a Squall trace",
		`{"format":"squall-trace","version":2}`: "t.jsonl:1: trace format version 2",
		`{"format":"squall-trace","version":2,"seed":"other"}`:           "t.jsonl:1: trace format version 2, but this release reads version 1: upgrade Squall",
		`{"format":"squall-trace"}`:                                      "t.jsonl:1: a damaged header",
		`{"format":"squall-trace","version":1,"events":2}` + "\n" + note: "t.jsonl:2: the file was cut off after 1 of its 2 events",
		head + note + note: "t.jsonl:3: event 0 is where event 1 belongs",
		head + `{"type":"write","change":{"type":"MODIFIED","resource":"pods"},"object":{"apiVersion":"v1","kind":"Pod"}}`: "t.jsonl:2: pods is MODIFIED, but no earlier line adds it",
		head + note + `{"type":"no`:                            "t.jsonl:3: not an event",
		head + "\n{}":                                          "t.jsonl:3: an event with no type",
		head + `{"type":"request"}`:                            "t.jsonl:2: a request event with no call",
		head + `{"type":"fault","callID":4}`:                   "t.jsonl:2: call 4 is on no earlier line",
		head + `{"type":"reply","call":{"id":1}}`:              "t.jsonl:2: a reply event with no reply",
		head + `{"type":"write"}`:                              "t.jsonl:2: a write event with no change",
		head + `{"type":"write","change":{"resource":"pods"}}`: "t.jsonl:2: the object of pods",
		head + `{"type":"write","change":{"resource":"pods"},"object":{"apiVersion":"v1","kind":"Pod","spec":3}}`: "t.jsonl:2: the object of pods",
	} {
		_, err := trace.Load("t.jsonl", strings.NewReader(file))
		assert.ErrorContains(t, err, want, file)
	}
	broken := errors.New("broken")
	for _, readable := range []string{"", head} {
		_, err := trace.Load("t.jsonl", io.MultiReader(strings.NewReader(readable), iotest.ErrReader(broken)))
		assert.ErrorIs(t, err, broken)
	}
}

// endless is a file with no line end in it.
type endless struct{}

func (endless) Read(p []byte) (int, error) { return copy(p, bytes.Repeat([]byte("x"), len(p))), nil }

func TestLoadStopsAtALineWithNoEnd(t *testing.T) {
	_, err := trace.Load("t.jsonl", endless{})
	assert.EqualError(t, err, "t.jsonl:1: the line is longer than the limit of 128 MiB")
}

func TestDigest(t *testing.T) {
	at := func(tr *trace.Trace, revision int64) *trace.Event {
		return tr.WriteOf(trace.Version{Revision: revision})
	}
	for name, c := range map[string]struct {
		change func(*trace.Trace)
		same   bool
	}{
		"nothing":          {func(*trace.Trace) {}, true},
		"a calling line":   {func(tr *trace.Trace) { first(tr, trace.Request).Call.Source = "x.go:9" }, true},
		"a stack":          {func(tr *trace.Trace) { tr.Events[len(tr.Events)-4].Stack = "other" }, true},
		"a panic's line":   {func(tr *trace.Trace) { tr.Events[len(tr.Events)-4].Fields["source"] = "x.go:9" }, true},
		"a logged stack":   {func(tr *trace.Trace) { first(tr, trace.Log).Fields["stacktrace"] = "other" }, true},
		"a goroutine line": {func(tr *trace.Trace) { first(tr, trace.Sample).Probes[1].Path = "x.go:9" }, true},
		"a time":           {func(tr *trace.Trace) { first(tr, trace.Log).At++ }, false},
		"a message":        {func(tr *trace.Trace) { first(tr, trace.Log).Message = "other" }, false},
		"a reply":          {func(tr *trace.Trace) { first(tr, trace.Response).Reply.Code++ }, false},
		"a body":           {func(tr *trace.Trace) { at(tr, 3).Call.Body = []byte("{}") }, false},
		"a probe":          {func(tr *trace.Trace) { first(tr, trace.Sample).Probes[1].Size++ }, false},
		"a custom object":  {func(tr *trace.Trace) { at(tr, 1).Change.Object.SetGeneration(9) }, false},
		"a pod":            {func(tr *trace.Trace) { at(tr, 2).Change.Object.SetGeneration(9) }, false},
	} {
		changed := busyTrace(1)
		c.change(changed)
		before := saved(t, changed)
		assert.Equal(t, c.same, changed.Digest() == busyTrace(1).Digest(), name)
		assert.Equal(t, before, saved(t, changed), "Digest changed the trace")
	}
}

func BenchmarkDigest(b *testing.B) {
	tr := busyTrace(1250) // 10,000 events
	for b.Loop() {
		tr.Digest()
	}
}
