package invariants

import (
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/squall/squall/internal/testkit/tracetest"
	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/sim/trace"
)

func TestNoStaleEntries(t *testing.T) {
	remembers := func(wait time.Duration, after func(*tracetest.Builder), entry func(gone *unstructured.Unstructured) []string) func(*tracetest.Builder) {
		return func(b *tracetest.Builder) {
			widget := applyWidget(b, "web")
			applyWidget(b, "live")
			b.Delete(trace.User, widget)
			after(b)
			healAndWait(b, wait, trace.Probe{Kind: trace.ProbeCollection, Path: "Reconciler.seen", Size: 1, Entries: [][]string{entry(widget)}})
		}
	}
	nothing := func(*tracetest.Builder) {}
	recreate := func(b *tracetest.Builder) { applyWidget(b, "web") }
	refersTo := func(name string) func(*tracetest.Builder) {
		return func(b *tracetest.Builder) {
			b.Put(trace.User, tracetest.Set(applyWidget(b, "client"), "spec", "{backend: {name: "+name+"}}"))
		}
	}
	texts := func(texts ...string) func(*unstructured.Unstructured) []string {
		return func(*unstructured.Unstructured) []string { return texts }
	}
	byUID := func(gone *unstructured.Unstructured) []string {
		return []string{string(gone.GetUID()) + "/0/default/web"}
	}
	const stale = "Reconciler.seen still has an entry for widgets/web, 3h0m0s after it was deleted"
	runTraceCases(t, "no-stale-entries", []traceCase{
		{name: "by name", run: remembers(pastEveryDeadline, nothing, texts("default/web")), violation: stale},
		{name: "by bare name", run: remembers(pastEveryDeadline, nothing, texts("web")), violation: stale},
		{name: "inside a key", run: remembers(pastEveryDeadline, nothing, texts("Widget:default/web#1", "Widget:default/web")), violation: stale},
		{name: "by UID beside a namesake", run: remembers(pastEveryDeadline, recreate, byUID), violation: stale},
		{name: "within the grace", run: remembers(time.Hour, nothing, texts("default/web")), undecided: true},
		{name: "shorter grace", rules: judge.Rules{Grace: time.Minute}, run: remembers(time.Hour, nothing, texts("default/web")), violation: "1h0m0s after"},
		{name: "namesake", run: remembers(pastEveryDeadline, recreate, texts("default/web"))},
		{name: "live key mentions the dead", run: remembers(pastEveryDeadline, nothing, texts("default/live", "default/web"))},
		{name: "a live spec names it", run: remembers(pastEveryDeadline, refersTo("web"), texts("default/web"))},
		{name: "a live spec names another", run: remembers(pastEveryDeadline, refersTo("web-2"), texts("default/web")), violation: stale},
		{name: "longer name", run: remembers(pastEveryDeadline, nothing, texts("default/web-2"))},
		{name: "ignored", rules: judge.Rules{IgnoreProbes: []string{"*.seen"}}, run: remembers(pastEveryDeadline, nothing, texts("default/web"))},
		{name: "forgotten in a crash", run: func(b *tracetest.Builder) {
			remembers(time.Minute, nothing, texts("default/web"))(b)
			b.Start(theOperator, trace.RoleOperator)
			b.Wait(pastEveryDeadline)
		}},
		{name: "a constant that shares the name", run: func(b *tracetest.Builder) {
			b.Settle(trace.Probe{Kind: trace.ProbeCollection, Path: "Reconciler.seen", Size: 1, Entries: [][]string{{"web"}}})
			remembers(pastEveryDeadline, nothing, texts("web"))(b)
		}},
	})
}
