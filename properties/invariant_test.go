package properties

import (
	"net/http"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/squall/squall/internal/tracetest"
	"github.com/squall/squall/sim/trace"
)

const theOperator = tracetest.Operator

// traceCase is a trace and what one invariant must make of it. With none of the
// last three fields set, it must hold.
type traceCase struct {
	name  string
	rules Rules
	run   func(b *tracetest.Builder)
	// references build the runs to compare with.
	references []func(b *tracetest.Builder)

	violation, warning string
	undecided          bool
}

func runTraceCases(t *testing.T, invariant string, cases []traceCase) {
	t.Helper()
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			var references []*trace.Trace
			for _, reference := range c.references {
				references = append(references, buildTrace(reference))
			}
			for _, other := range Builtin() {
				if other.Name != invariant {
					c.rules.Skip = append(c.rules.Skip, other.Name)
				}
			}
			run := buildTrace(c.run)
			j := c.rules.Judge(run, references...)
			requireFinding(t, c.violation, j.Violations)
			requireFinding(t, c.warning, j.Warnings)
			assert.Equal(t, c.undecided, j.awaited > run.Duration(), "asks for more time")
		})
	}
}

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
	j := Rules{}.Judge(buildTrace(healthyCycles(12)), buildTrace(healthyCycles(12)))
	assert.Empty(t, j.Violations)
	assert.Empty(t, j.Warnings)
	assert.Zero(t, j.awaited)
	assert.Subset(t, j.Judged, []string{"converges", "same-outcome", "no-duplicates", "deletion-finishes", "bounded-growth"})
	assert.NotContains(t, j.Judged, "retry-after")
}

// The runner judges a trace as it grows, and a hot loop may end it anywhere.
func TestBuiltinInvariantsPassEveryPrefixOfAHealthyRun(t *testing.T) {
	whole, prefix := buildTrace(healthyCycles(4)), &trace.Trace{}
	reference := buildTrace(healthyCycles(4))
	require.Empty(t, Rules{}.Judge(prefix).Violations)
	for _, event := range whole.Events {
		prefix.Append(event)
		require.Empty(t, Rules{}.Judge(prefix, reference).Violations, "after event %d", event.Seq)
	}
}

func TestBuiltinInvariantsHaveDistinctNames(t *testing.T) {
	var names []string
	for _, invariant := range Builtin() {
		assert.NotContains(t, names, invariant.Name)
		assert.NotEmpty(t, invariant.Summary)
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
		run, reference := buildTrace(healthyCycles(cycles)), buildTrace(healthyCycles(cycles))
		b.Run(strconv.Itoa(len(run.Events))+"-events", func(b *testing.B) {
			for b.Loop() {
				Rules{}.Judge(run, reference)
			}
		})
	}
}
