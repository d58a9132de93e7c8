package invariants

import (
	"cmp"
	"net/http"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/squall/squall/internal/history"
	"github.com/squall/squall/internal/testkit/tracetest"
	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/properties/internal/judge/outcome"
	"github.com/squall/squall/sim/trace"
)

const theOperator = tracetest.Operator

// traceCase is a trace and what one invariant must make of it. With none of the
// last four fields set, it must hold.
type traceCase struct {
	name  string
	rules judge.Rules
	run   func(b *tracetest.Builder)
	// references build the runs to compare with.
	references []func(b *tracetest.Builder)
	// recipe is what they are runs of, if not the workload without its faults.
	recipe *judge.Reference

	violation, warning, abstention string
	undecided                      bool
}

func runTraceCases(t *testing.T, invariant string, cases []traceCase) {
	t.Helper()
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			for _, other := range All() {
				if other.Name == invariant {
					c.rules.Invariants = append(c.rules.Invariants, other)
				}
			}
			runs := runsOf(c.run, cmp.Or(c.recipe, judge.WithoutFaults), c.references...)
			j := judge.Check(c.rules, runs)
			requireFinding(t, c.violation, j.Violations)
			requireFinding(t, c.warning, j.Warnings)
			assert.Equal(t, c.undecided, j.Awaited > runs.Trace.Duration(), "asks for more time")
			if c.undecided {
				return
			}
			if c.abstention == "" {
				assert.Empty(t, j.Abstained)
			} else if assert.NotEmpty(t, j.Abstained) {
				assert.Contains(t, j.Abstained[0].Reason, c.abstention)
				assert.Empty(t, j.Judged)
			}
		})
	}
}

func runsOf(run func(*tracetest.Builder), recipe *judge.Reference, references ...func(*tracetest.Builder)) judge.Runs {
	runs := judge.Runs{Trace: buildTrace(run), References: map[*judge.Reference][]*outcome.Run{}}
	for _, reference := range references {
		runs.References[recipe] = append(runs.References[recipe], outcome.NewRun(history.New(buildTrace(reference))))
	}
	return runs
}

var everything = judge.Rules{Invariants: All()}

func requireFinding(t *testing.T, want string, got []trace.Violation) {
	t.Helper()
	if want == "" {
		require.Empty(t, got)
		return
	}
	require.Len(t, got, 1)
	assert.Contains(t, got[0].Message, want)
	assert.NotEmpty(t, got[0].Cause)
	assert.NotEmpty(t, got[0].Events)
}

func buildTrace(run func(*tracetest.Builder)) *trace.Trace {
	b := tracetest.New()
	run(b)
	return b.Trace()
}

func against(references ...func(*tracetest.Builder)) []func(*tracetest.Builder) { return references }

// applyWidget creates the user's object.
func applyWidget(b *tracetest.Builder, name string) *unstructured.Unstructured {
	widget := tracetest.Set(tracetest.Custom("example.com/v1", "Widget", name), "spec", "{size: 1}")
	b.Put(trace.User, widget)
	return widget
}

func reportStatus(b *tracetest.Builder, widget *unstructured.Unstructured, status string) {
	b.Put(theOperator, tracetest.Set(widget, "status", status))
}

func createWorkers(b *tracetest.Builder, owner trace.Object, from, to int) (pods []*corev1.Pod) {
	for i := from; i < to; i++ {
		pod := tracetest.Pod(owner.GetName()+"-"+strconv.Itoa(i), owner, "role", "worker", "index", strconv.Itoa(i))
		b.Put(theOperator, pod)
		pods = append(pods, pod)
	}
	return pods
}

// healAndWait heals, and lets the world stay settled for d.
func healAndWait(b *tracetest.Builder, d time.Duration, probes ...trace.Probe) {
	b.Heal()
	b.Wait(d)
	b.Settle(probes...)
}

const pastEveryDeadline = 3 * time.Hour

var (
	serviceCreate = trace.Call{Verb: "create", Ref: trace.Ref{Resource: "services", Namespace: "default", Name: "web"}}
	injected500   = trace.Reply{Code: http.StatusInternalServerError, Fault: "error"}
	allPods       = trace.Ref{Resource: "pods"}
	allWidgets    = trace.Ref{Group: "example.com", Resource: "widgets"}
)

// healthyCycles is a correct operator at work on n objects in turn, with a retry each.
func healthyCycles(n int) func(*tracetest.Builder) {
	return func(b *tracetest.Builder) {
		watching := b.Watch(theOperator, allWidgets)
		b.Step("churn")
		for i := range n {
			b.Reconcile++
			widget := applyWidget(b, "w"+strconv.Itoa(i))
			widget.SetFinalizers([]string{"example.com/cleanup"})
			b.Deliver(watching, b.Put(theOperator, widget))
			b.Call(serviceCreate, trace.Reply{Code: http.StatusNotFound})
			pods := createWorkers(b, widget, 0, 3)
			reportStatus(b, widget, "{phase: Ready, ready: 3}")
			b.Wait(time.Minute)
			if i == n-1 {
				break
			}
			b.Deliver(watching, b.Delete(trace.User, widget))
			for _, pod := range pods {
				b.Delete(theOperator, pod)
			}
			widget.SetFinalizers(nil)
			b.Put(theOperator, widget)
			if i%(n/4) == 0 {
				b.Settle()
			}
		}
		healAndWait(b, time.Minute)
	}
}

func TestBuiltinInvariantsPassAHealthyRunAtOnce(t *testing.T) {
	j := judge.Check(everything, runsOf(healthyCycles(12), judge.WithoutFaults, healthyCycles(12)))
	assert.Empty(t, j.Violations)
	assert.Empty(t, j.Warnings)
	assert.Zero(t, j.Awaited)
	assert.Subset(t, j.Judged, []string{"converges", "same-outcome", "no-duplicates", "deletion-finishes", "bounded-growth"})
	assert.NotContains(t, j.Judged, "retry-after")
}

// The runner judges a trace as it grows, and a hot loop may end it anywhere.
func TestBuiltinInvariantsPassEveryPrefixOfAHealthyRun(t *testing.T) {
	runs := runsOf(healthyCycles(4), judge.WithoutFaults, healthyCycles(4))
	whole := runs.Trace
	for n := range whole.Events {
		runs.Trace = history.Prefix(whole, n)
		require.Empty(t, judge.Check(everything, runs).Violations, "after %d events", n)
	}
}

func TestBuiltinInvariantsHaveDistinctNames(t *testing.T) {
	var names []string
	for _, invariant := range All() {
		assert.NotContains(t, names, invariant.Name)
		assert.NotEmpty(t, invariant.Summary)
		assert.NotEmpty(t, invariant.Advice)
		names = append(names, invariant.Name)
	}
	assert.True(t, slices.Contains(names, "retry-after"))
}

func TestPathIgnorer(t *testing.T) {
	ignored := pathIgnorer([]string{"status.leader", "spec.containers[*].env"})
	for path, want := range map[string]bool{
		"status.leader":                     true,
		"status.leader.name":                true,
		"status.leaders":                    false,
		"spec.containers[main].env[A].name": true,
		"spec.containers[main].image":       false,
	} {
		assert.Equal(t, want, ignored(path), path)
	}
}

func BenchmarkJudge(b *testing.B) {
	for _, cycles := range []int{30, 300, 3000} {
		runs := runsOf(healthyCycles(cycles), judge.WithoutFaults, healthyCycles(cycles))
		b.Run(strconv.Itoa(len(runs.Trace.Events))+"-events", func(b *testing.B) {
			for b.Loop() {
				judge.Check(everything, runs)
			}
		})
	}
}
