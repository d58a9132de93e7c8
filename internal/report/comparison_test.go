package report

import (
	"io"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/squall/squall/internal/testkit/tracetest"
	"github.com/squall/squall/sim/trace"
)

// comparedRun has the operator delete a pod that the reference keeps.
func comparedRun() Run {
	b := tracetest.New()
	widget := tracetest.Custom("example.com/v1", "Widget", "pi")
	applied := b.Put(trace.User, widget)
	pod := tracetest.Pod("pi-driver", widget)
	created := b.Put(tracetest.Operator, pod)
	deleted := b.Delete(tracetest.Operator, pod)
	b.Heal()
	creates := &trace.Milestone{Seq: created.Seq, Text: "the operator creates pods/pi-driver"}
	return Run{Title: "compared", Trace: b.Trace(), Violations: []trace.Violation{{
		Invariant: "same-outcome", Message: "a pod is missing", Events: []int{applied.Seq}, Advice: "Read back first.",
		Comparison: &trace.Comparison{
			Subject: applied.Change.Ref, Reference: "without the faults",
			Rows: []trace.ComparisonRow{{Run: creates, Reference: creates}, {Run: &trace.Milestone{Seq: deleted.Seq, Text: "the operator deletes pods/pi-driver"}, Parted: true}},
			End:  []trace.Difference{{What: "pods/pi-driver", Run: "absent", Reference: "present"}},
		},
	}}}
}

func TestStoryShowsAWriteThatTheReferenceLacks(t *testing.T) {
	run := comparedRun()
	assert.Equal(t, `same-outcome: a pod is missing

  0:00.0  write    widgets/pi created by the user
  0:00.0  write    pods/pi-driver deleted by the operator             controller/reconcile.go:10
          parted   the line above does not happen without the faults

  at the end      in this run  without the faults
  pods/pi-driver  absent       present

  hint    Read back first.
`, Story(run.Trace, run.Violations[0]))
}

// A comparison may come from a file that someone has edited.
func TestAComparisonThatNamesNoEventsIsStillShown(t *testing.T) {
	run := comparedRun()
	lost := &trace.Milestone{Seq: 1 << 20}
	run.Violations[0].Comparison.Rows = []trace.ComparisonRow{{}, {Run: &trace.Milestone{Seq: -1}, Reference: lost}, {Run: lost, Parted: true}}
	assert.Contains(t, Story(run.Trace, run.Violations[0]), "at the end")
	require.NoError(t, HTML(io.Discard, run))
}

func TestLastError(t *testing.T) {
	logs := func(message string, fields map[string]string) func(*tracetest.Builder) {
		return func(b *tracetest.Builder) {
			b.Add(trace.Event{Type: trace.Log, Name: "error", Process: tracetest.Operator, Message: message, Fields: fields})
		}
	}
	answers := func(reply trace.Reply) func(*tracetest.Builder) {
		return func(b *tracetest.Builder) {
			b.Call(trace.Call{Verb: "update", Ref: trace.Ref{Resource: "pods", Namespace: "default", Name: "driver"}}, reply)
		}
	}
	for name, c := range map[string]struct {
		then func(*tracetest.Builder)
		want string
	}{
		"by its fields":     {logs("Reconciler error: no room", map[string]string{"namespace": "default", "name": "pi"}), "Reconciler error: no room"},
		"by its key":        {logs("sync default/pi: no room\nstack", nil), "sync default/pi: no room"},
		"a refused request": {answers(trace.Reply{Code: 422, Reason: "Invalid", Message: "immutable"}), "update pods/driver -> 422 Invalid: immutable at controller/reconcile.go:10"},
		"a longer name":     {logs("sync default/pi-2: no room", nil), ""},
		"another namespace": {logs("no room", map[string]string{"namespace": "team-a", "name": "pi"}), ""},
		"a fault's refusal": {answers(trace.Reply{Code: 500, Fault: "error"}), ""},
	} {
		b := tracetest.New()
		widget := tracetest.Custom("example.com/v1", "Widget", "pi")
		b.Put(trace.User, widget)
		write := b.Put(tracetest.Operator, tracetest.Pod("driver", widget))
		if c.then(b); c.want != "" {
			c.want = "the operator's last for widgets/pi, at 0:00.0: " + c.want
		}
		assert.Equal(t, c.want, lastError(b.Trace(), trace.Violation{Events: []int{write.Seq}}), name)
	}
}

func comparisonIsSideBySide(b *browser) {
	b.open(comparedRun())
	b.screenshot("comparison")
	assert.Regexp(b, `in this run\s+without the faults`, b.text(".sides thead"))
	assert.Regexp(b, `pods/pi-driver\s+absent\s+present`, b.text(".end-states tbody"))
	assert.Contains(b, b.text(".remarks"), "Read back first.")
	assert.Zero(b, b.number(`$(".shared td").offsetTop - $(".shared td + td").offsetTop`))
	b.click(".parted button")
	assert.Equal(b, "pods/pi-driver deleted by the operator", b.selected())
	b.resize(390, 700)
	assert.LessOrEqual(b, b.number("document.documentElement.scrollWidth"), 390.0)
}
