package invariants

import (
	"net/http"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/squall/squall/internal/testkit/tracetest"
	"github.com/squall/squall/sim/trace"
)

func TestNoStaleDelete(t *testing.T) {
	// The operator sees the change, then restarts against a replica from before it.
	rewound := func(change func(*tracetest.Builder, *unstructured.Unstructured) *trace.Event, seen bool, beforeDelete func(*tracetest.Builder, *trace.Event)) func(*tracetest.Builder) {
		return func(b *tracetest.Builder) {
			watching, widget := b.Watch(theOperator, allWidgets), applyWidget(b, "web")
			old := b.Put(theOperator, widget).Change.Version
			changed := change(b, widget)
			if seen {
				b.Deliver(watching, changed)
			}
			pod := createWorkers(b, changed.Change.Object, 0, 1)[0]
			b.Start(theOperator, trace.RoleOperator)
			b.Call(trace.Call{Verb: "list", Ref: allWidgets}, trace.Reply{Code: http.StatusOK, Revision: old.Revision, Objects: []trace.Version{old}})
			beforeDelete(b, changed)
			b.Delete(theOperator, pod)
		}
	}
	recreate := func(b *tracetest.Builder, widget *unstructured.Unstructured) *trace.Event {
		b.Delete(trace.User, widget)
		return b.Put(trace.User, widget)
	}
	scale := func(b *tracetest.Builder, widget *unstructured.Unstructured) *trace.Event {
		return b.Put(trace.User, tracetest.Set(widget, "spec", "{size: 2}"))
	}
	relabel := func(b *tracetest.Builder, widget *unstructured.Unstructured) *trace.Event {
		widget.SetLabels(map[string]string{"a": "b"})
		return b.Put(trace.User, widget)
	}
	nothing := func(*tracetest.Builder, *trace.Event) {}
	const stale = "the operator deleted pods/web-0 on a view of widgets/web older than one it had already seen"
	runTraceCases(t, "no-stale-delete", []traceCase{
		{name: "earlier incarnation", run: rewound(recreate, true, nothing), violation: stale},
		{name: "earlier spec", run: rewound(scale, true, nothing), violation: stale},
		{name: "streamed list", violation: stale, run: func(b *tracetest.Builder) {
			watching, widget := b.Watch(theOperator, allWidgets), applyWidget(b, "web")
			old := b.Put(theOperator, widget)
			b.Deliver(watching, scale(b, widget))
			pod := createWorkers(b, widget, 0, 1)[0]
			watching = b.Send(trace.Call{Verb: "watch", Ref: allWidgets, Query: "sendInitialEvents=true"})
			b.Deliver(watching, old)
			b.Deliver(watching, &trace.Event{Change: &trace.Change{Type: watch.Bookmark, Version: trace.Version{Revision: old.Change.Revision}}})
			b.Delete(theOperator, pod)
		}},
		{name: "same spec", run: rewound(relabel, true, nothing)},
		{name: "never saw the newer", run: rewound(scale, false, nothing)},
		{name: "caught up", run: rewound(recreate, true, func(b *tracetest.Builder, changed *trace.Event) { b.Deliver(b.Watch(theOperator, allWidgets), changed) })},
		{name: "checked with a live read", run: rewound(recreate, true, func(b *tracetest.Builder, changed *trace.Event) {
			b.Call(trace.Call{Verb: "get", Ref: changed.Change.Ref}, trace.Reply{Code: http.StatusOK, Objects: []trace.Version{changed.Change.Version}})
		})},
	})
}
