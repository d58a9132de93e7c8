package invariants

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/squall/squall/internal/report"
	"github.com/squall/squall/internal/testkit/tracetest"
	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/sim/trace"
)

func explained(t *testing.T, invariant string, runs judge.Runs) trace.Violation {
	t.Helper()
	j := judge.Judge(everything, runs)
	at := slices.IndexFunc(j.Violations, func(v trace.Violation) bool { return v.Invariant == invariant })
	require.GreaterOrEqual(t, at, 0, j.Violations)
	require.NotNil(t, j.Violations[at].Comparison)
	return j.Violations[at]
}

func partedRow(t *testing.T, c *trace.Comparison) trace.ComparisonRow {
	t.Helper()
	at := slices.IndexFunc(c.Rows, func(row trace.ComparisonRow) bool { return row.Parted })
	require.GreaterOrEqual(t, at, 0)
	return c.Rows[at]
}

func TestAStoryShowsWhereTheRunsPartedAndHowTheyEnd(t *testing.T) {
	replaces := func(faulted bool) func(*tracetest.Builder) {
		return func(b *tracetest.Builder) {
			widget := applyWidget(b, "web")
			watching := b.Watch(theOperator, allPods)
			pod := createWorkers(b, widget, 0, 1)[0]
			b.Deliver(watching, b.Trace().Events[len(b.Trace().Events)-2])
			reportStatus(b, widget, "{phase: Running}")
			b.Wait(time.Minute)
			b.Source = "controller/pods.go:20"
			b.Delete(theOperator, pod)
			if !faulted {
				b.Source = "controller/pods.go:30"
				createWorkers(b, widget, 0, 1)
				healAndWait(b, time.Minute)
				return
			}
			b.Add(trace.Event{Type: trace.Fault, Name: "watch-expiry", Call: watching, Message: "watch pods -> 410", Fields: map[string]string{"family": "watch"}})
			b.Wait(time.Second)
			b.Source = ""
			b.Call(trace.Call{Verb: "list", Ref: allPods}, trace.Reply{Code: 200})
			b.Add(trace.Event{Type: trace.Log, Name: "error", Process: theOperator, Message: `sync "default/web" failed: no pod`})
			reportStatus(b, widget, "{phase: Pending}")
			healAndWait(b, pastEveryDeadline)
		}
	}
	runs := runsOf(replaces(true), judge.WithoutFaults, replaces(false))
	assert.Equal(t, `converges: 20m0s after healing, widgets/web has status.phase Pending, against Running without the faults

  0:00.0  write    widgets/web created by the user
  1:00.0  write    pods/web-0 deleted by the operator                        controller/pods.go:20
  1:00.0  fault    watch pods -> 410
          parted   only without the faults: the operator creates pods/web-0  controller/pods.go:30
  1:01.0  reply    list pods -> 200 OK, with 0 objects
  1:01.0  write    widgets/web updated by the operator: Pending
  1:01.0  heal     all faults stop

  at the end                in this run  without the faults
  pods/web-0                absent       present
  widgets/web status.phase  Pending      Running

  error   the operator's last for widgets/web, at 1:01.0: sync "default/web" failed: no pod
  hint    The next step waits for an event that never comes, or an error is swallowed: requeue until the work is done.
`, report.Story(runs.Trace, explained(t, "converges", runs)))

	rows := explained(t, "converges", runs).Comparison.Rows
	parted := slices.IndexFunc(rows, func(row trace.ComparisonRow) bool { return row.Parted })
	assert.Equal(t, "fault watch-expiry: watch pods -> 410", rows[parted-1].Run.Text, "the cause comes before its effect")
}

func TestAnotherOrderAndRandomNamesAreNoParting(t *testing.T) {
	workers := func(wait time.Duration, status string, names ...string) func(*tracetest.Builder) {
		return func(b *tracetest.Builder) {
			widget := applyWidget(b, "web")
			for _, name := range names {
				b.Put(theOperator, tracetest.Pod(name, widget))
			}
			reportStatus(b, widget, status)
			healAndWait(b, wait)
		}
	}
	run, reference := workers(pastEveryDeadline, "{phase: Pending}", "b", "a", "x7k2p"), workers(time.Minute, "{phase: Running}", "q9z4m", "a", "b")
	c := explained(t, "converges", runsOf(run, judge.WithoutFaults, reference)).Comparison
	assert.Equal(t, []trace.Difference{{What: "widgets/web status.phase", Run: "Pending", Reference: "Running"}}, c.End)
	assert.Equal(t, "widgets/web has phase=Running", partedRow(t, c).Reference.Text)
}

func TestAComparisonShowsNoSecretOfEitherRun(t *testing.T) {
	copies := func(password string, wait time.Duration) func(*tracetest.Builder) {
		return servedWidget(1, "{phase: Running}", wait, func(b *tracetest.Builder, widget *unstructured.Unstructured) {
			b.Put(theOperator, &corev1.Secret{ObjectMeta: tracetest.Meta("login", widget), Data: map[string][]byte{"key": []byte(password)}})
			b.Put(theOperator, &corev1.ConfigMap{ObjectMeta: tracetest.Meta("web", widget), Data: map[string]string{"url": "db:" + password}})
		})
	}
	reference := copies("only-in-the-reference", time.Minute)
	v := explained(t, "same-outcome", runsOf(copies("only-in-the-run", pastEveryDeadline), judge.WithoutFaults, reference, reference))
	assert.Equal(t, []trace.Difference{
		{What: "secrets/login data.key", Run: "a value", Reference: "another value"},
		{What: "configmaps/web data.url", Run: "db:REDACTED0001", Reference: "db:REDACTED0002"},
	}, v.Comparison.End)
	assert.NotContains(t, v.Message, "only-in")
	assert.NotContains(t, v.Message, "b25seS1pbi10aGU", "nor in base64")
}

func TestARestartIsShownAsWhatItMadeTheOperatorDo(t *testing.T) {
	before := servedWidget(1, "{phase: Running}", pastEveryDeadline)
	after := func(b *tracetest.Builder) {
		before(b)
		b.Put(theOperator, tracetest.Pod("web-1", b.Trace().Live()[trace.Ref{Group: "example.com", Resource: "widgets", Namespace: "default", Name: "web"}]))
		b.Settle()
	}
	c := explained(t, "restart-changes-nothing", runsOf(before, restarted, after)).Comparison
	assert.Equal(t, "after a restart", c.Reference)
	assert.Equal(t, "the operator creates pods/web-1", partedRow(t, c).Reference.Text)
	assert.Equal(t, []trace.Difference{{What: "pods/web-1", Run: "absent", Reference: "present"}}, c.End)
}
