package invariants

import (
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/squall/squall/internal/testkit/tracetest"
	"github.com/squall/squall/sim/trace"
)

func TestDeletionFinishes(t *testing.T) {
	held := func(wait time.Duration, before, after func(*tracetest.Builder, *unstructured.Unstructured)) func(*tracetest.Builder) {
		return func(b *tracetest.Builder) {
			widget := applyWidget(b, "web")
			widget.SetFinalizers([]string{"example.com/cleanup"})
			b.Put(theOperator, widget)
			before(b, widget)
			b.Delete(trace.User, widget)
			after(b, widget)
			healAndWait(b, wait)
		}
	}
	nothing := func(*tracetest.Builder, *unstructured.Unstructured) {}
	const stuck = "widgets/web is still held by the finalizer example.com/cleanup"
	runTraceCases(t, "deletion-finishes", []traceCase{
		{name: "stuck", run: held(pastEveryDeadline, nothing, nothing), violation: stuck},
		{name: "before the deadline", run: held(time.Minute, nothing, nothing), undecided: true},
		{name: "finished", run: held(pastEveryDeadline, nothing, func(b *tracetest.Builder, widget *unstructured.Unstructured) {
			widget.SetFinalizers(nil)
			b.Put(theOperator, widget)
		})},
		{name: "held by another writer too", abstention: "another writer's finalizer", run: held(pastEveryDeadline, func(b *tracetest.Builder, widget *unstructured.Unstructured) {
			widget.SetFinalizers(append(widget.GetFinalizers(), "other/hold"))
			b.Put("other-writer", widget)
		}, nothing)},
		{name: "in use", warning: stuck, run: held(pastEveryDeadline, func(b *tracetest.Builder, _ *unstructured.Unstructured) {
			b.Put(trace.User, tracetest.Set(tracetest.Custom("example.com/v1", "Gadget", "g"), "spec", "{widget: web}"))
		}, nothing)},
		{name: "child outlives its owner", violation: "pods/p is still held", run: func(b *tracetest.Builder) {
			widget := applyWidget(b, "web")
			pod := tracetest.Pod("p", widget)
			pod.Finalizers = []string{"example.com/tracking"}
			b.Put(theOperator, pod)
			b.Delete(trace.User, widget)
			b.Delete("garbage-collector", pod)
			healAndWait(b, pastEveryDeadline)
		}},
	})
}
