package invariants

import (
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/squall/squall/internal/testkit/tracetest"
	"github.com/squall/squall/sim/trace"
)

func TestNoLostUpdate(t *testing.T) {
	const merge = "application/merge-patch+json"
	// A rival adds a finalizer and a label, and the operator's write leaves result.
	race := func(rival string, seen bool, call trace.Call, result func(*unstructured.Unstructured)) func(*tracetest.Builder) {
		return func(b *tracetest.Builder) {
			watching, widget := b.Watch(theOperator, allWidgets), applyWidget(b, "web")
			widget.SetFinalizers([]string{"other/hold"})
			widget.SetLabels(map[string]string{"team": "a"})
			b.Reconcile, b.Source = 1, "rival.go:1"
			theirs := b.Put(rival, widget)
			if seen {
				b.Deliver(watching, theirs)
			}
			b.Reconcile, b.Source, call.Ref = 2, "mine.go:1", tracetest.RefOf(widget)
			result(widget)
			b.Commit(b.Send(call), widget)
		}
	}
	patch := func(contentType, body string) trace.Call {
		return trace.Call{Verb: "patch", ContentType: contentType, Body: []byte(body)}
	}
	blind := patch(merge, `{"metadata":{"finalizers":["mine"]}}`)
	replaced := func(widget *unstructured.Unstructured) { widget.SetFinalizers([]string{"mine"}) }
	appended := func(widget *unstructured.Unstructured) { widget.SetFinalizers([]string{"other/hold", "mine"}) }
	unlabelled := func(widget *unstructured.Unstructured) { widget.SetLabels(nil) }
	const erased = "the operator erased metadata.finalizers[other/hold] of widgets/web"
	runTraceCases(t, "no-lost-update", []traceCase{
		{name: "merge patch", run: race("other-writer", false, blind, replaced), violation: erased},
		{name: "two controllers in a process", run: race(theOperator, false, blind, replaced), violation: erased},
		{name: "two controllers with one helper", violation: erased, run: func(b *tracetest.Builder) {
			widget := applyWidget(b, "web")
			widget.SetFinalizers([]string{"other/hold"})
			b.Reconcile = 1
			b.Put(theOperator, widget)
			call := blind
			b.Reconcile, call.Ref = 2, tracetest.RefOf(widget)
			replaced(widget)
			b.Commit(b.Send(call), widget)
		}},
		{name: "unconditional update", run: race("other-writer", false, trace.Call{Verb: "update", Body: []byte(`{}`)}, unlabelled), violation: "metadata.labels.team"},
		{name: "had read it", run: race("other-writer", true, blind, replaced)},
		{name: "kept it", run: race("other-writer", false, patch("application/json-patch+json", `[{"op":"add"}]`), appended)},
		{name: "optimistic lock", run: race("other-writer", false, patch(merge, `{"metadata":{"resourceVersion":"2"}}`), replaced)},
		{name: "named the field", run: race("other-writer", false, patch(merge, `{"metadata":{"labels":{"team":null}}}`), unlabelled)},
		{name: "forced apply", run: race("other-writer", false, patch("application/apply-patch+yaml", `{}`), replaced)},
		{name: "condition", violation: "status.conditions[Scanned]", run: func(b *tracetest.Builder) {
			widget := applyWidget(b, "web")
			b.Put("other-writer", tracetest.Set(widget, "status", `{conditions: [{type: Scanned, status: "True"}]}`))
			b.Commit(b.Send(patch(merge, `{"status":{"conditions":[{"type":"Ready"}]}}`)), tracetest.Set(widget, "status", `{conditions: [{type: Ready}]}`))
		}},
	})
}
