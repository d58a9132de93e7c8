package report

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"

	"github.com/squall/squall/internal/testkit/tracetest"
	"github.com/squall/squall/sim/trace"
)

func TestStory(t *testing.T) {
	run := hastyRun()
	assert.Equal(t, `retry-after: the operator resent a request 4.9s before the server allowed it

  0:00.0  apply    widgets/pi
  0:00.1  fault    create services/pi-svc -> 429, retry after 5s
  0:00.2  watch    pods/pi-driver ADDED reaches the operator
  0:00.2  request  create services/pi-svc                         operator/secondary.go:88
`, Story(run.Trace, run.Violations[0]))
}

func TestStoryFoldsFaultsAndShowsTheHeal(t *testing.T) {
	b := tracetest.New()
	for range 15 {
		throttle(b, "svc")
		b.Wait(time.Second)
	}
	b.Heal()
	b.Wait(time.Hour)
	b.Settle(trace.Probe{Path: "R.other", Size: 9}, trace.Probe{Path: "R.retries", Size: 1})
	sample := last(b) - 1
	b.Step("later")
	assert.Equal(t, `x: y

     0:00.0  fault    create services/svc -> 429, retry after 5s
                      ... 14 more in 14s
     0:15.0  heal     all faults stop
  1:00:15.0  probe    R.retries holds 1
`, Story(b.Trace(), trace.Violation{Invariant: "x", Message: "y", Cause: "R.retries", Events: []int{-1, sample, 1 << 20}}))
}

func TestStoryTellsAFaultedCallOnce(t *testing.T) {
	b := tracetest.New()
	fault := throttle(b, "svc")
	b.Fact("driver", "parked", trace.Ref{}, "cause", "too many", "owner", "00000000-0000-4000-8000-000000000001", "reason", "", "try", "1")
	assert.Equal(t, `x: y

  0:00.0  fault    create services/svc -> 429, retry after 5s  controller/reconcile.go:10
  0:00.0  fact     driver: parked try=1 cause=too many
`, Story(b.Trace(), trace.Violation{Invariant: "x", Message: "y", Events: []int{fault - 1, fault + 1, last(b)}}))
}

func TestStoryCountsFromTheWorkload(t *testing.T) {
	tr := &trace.Trace{}
	tr.Append(&trace.Event{Type: trace.Note, Message: "set-up"})
	tr.Append(&trace.Event{At: 90 * time.Second, Type: trace.Phase, Name: trace.PhaseWorkload})
	tr.Append(&trace.Event{At: 92 * time.Second, Type: trace.Note, Message: "work"})
	assert.Equal(t, "x: y\n\n  -1:30.0  note     set-up\n   0:02.0  note     work\n", Story(tr, trace.Violation{Invariant: "x", Message: "y", Events: []int{0, 2}}))
	assert.Equal(t, "x: y\n", Story(&trace.Trace{}, trace.Violation{Invariant: "x", Message: "y"}))
}

func TestALongStoryKeepsTheViolationsEvents(t *testing.T) {
	b := tracetest.New()
	var told, everything []int
	for i := range 200 {
		b.Step(fmt.Sprint("s", i))
		if everything = append(everything, last(b)); i == 100 || i == 199 {
			told = append(told, last(b))
		}
	}
	story := Story(b.Trace(), trace.Violation{Events: told})
	assert.Regexp(t, `(?s)s0\n.*179 lines left out.*s100\n.*s199\n$`, story)
	assert.Equal(t, 24, strings.Count(story, "\n"))
	assert.Equal(t, 24, strings.Count(Story(b.Trace(), trace.Violation{Events: everything}), "\n"))
}

func TestStoryTrimsAStack(t *testing.T) {
	b := tracetest.New()
	b.Add(trace.Event{Type: trace.Process, Process: tracetest.Operator, Name: trace.ProcessPanicked, Message: "nil map", Stack: `goroutine 7 [running]:
example.com/op/recover.Handle()
	/src/op/recover/handle.go:5 +0x1
panic({0x1, 0x2})
	/go/src/runtime/panic.go:783 +0x132
example.com/op/controller.(*Reconciler).Reconcile(0xc0, {0x1, 0x2})
	/src/op/controller/widget.go:42 +0x1d
sigs.k8s.io/controller-runtime/pkg/internal/controller.(*Controller[...]).Reconcile(0x1)
	/mod/controller/controller.go:216 +0x165
`})
	assert.Equal(t, `x: y

  0:00.0  process  the operator panicked: nil map
                     controller.(*Reconciler).Reconcile  controller/widget.go:42
`, Story(b.Trace(), trace.Violation{Invariant: "x", Message: "y", Events: []int{last(b)}}))
}

func TestStoryAndSummaryEscapeAndRedact(t *testing.T) {
	run := hostileRun()
	for _, text := range []string{Story(run.Trace, run.Violations[0]), Summary(run.Trace)} {
		assert.Contains(t, text, markup+`\x00\x1b[2J\u202e REDACTED0001`)
		assert.NotContains(t, text, password)
		assert.NotContains(t, text, "\x1b")
	}
}

func TestSummary(t *testing.T) {
	assert.Equal(t, `  0:00.0  apply    widgets/pi
  0:00.0  object   pods/pi-driver created
  0:00.1  fault    create services/pi-svc -> 429, retry after 5s
  0:00.2  object   pods/pi-driver is Running
  1:00.2  heal     all faults stop
  1:00.2  object   widgets/pi is Done
  1:00.2  object   pods/pi-driver deleted
`, Summary(hastyRun().Trace))
	assert.Equal(t, maxSummaryLines, strings.Count(Summary(longRun(2000).Trace), "\n"))
}

func TestStateOf(t *testing.T) {
	for status, want := range map[string]string{
		"{}":                                  "",
		"{phase: Ready, jobStatus: RUNNING}":  "Ready",
		"{applicationState: {state: FAILED}}": "FAILED",
		"{conditions: [{type: Ready, status: 'False'}, {type: Synced, status: 'True'}]}": "NotReady, Synced",
	} {
		assert.Equal(t, want, stateOf(tracetest.Set(tracetest.Custom("a/v1", "A", "a"), "status", status)))
	}
	pod := tracetest.Pod("p", nil)
	pod.Status.ContainerStatuses = []corev1.ContainerStatus{{State: corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: "CrashLoopBackOff"}}}}
	assert.Equal(t, "Running (CrashLoopBackOff)", stateOf(pod))
}

func TestAStepStandsForTheUsersWrite(t *testing.T) {
	b := tracetest.New()
	widget := tracetest.Custom("example.com/v1", "Widget", "pi")
	step(b, "apply", widget)
	created := b.Put(trace.User, widget)
	b.Heal()
	assert.Equal(t, "x: y\n\n  0:00.0  apply    widgets/pi\n  0:00.0  heal     all faults stop\n",
		Story(b.Trace(), trace.Violation{Invariant: "x", Message: "y", Events: []int{created.Seq, last(b)}}))
}
