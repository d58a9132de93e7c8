package invariants

import (
	"net/http"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/squall/squall/internal/testkit/tracetest"
	"github.com/squall/squall/sim/trace"
)

func TestWritesAreValid(t *testing.T) {
	invalid := trace.Reply{Code: http.StatusUnprocessableEntity, Message: "spec.selector: field is immutable"}
	refused := func(d time.Duration, then ...func(*tracetest.Builder, *unstructured.Unstructured)) func(*tracetest.Builder) {
		return func(b *tracetest.Builder) {
			widget := applyWidget(b, "web")
			b.Heal()
			retrying(b, d, func() { b.Call(serviceCreate, invalid) })
			for _, step := range then {
				step(b, widget)
			}
		}
	}
	const ever = "refused create services/web as invalid"
	runTraceCases(t, "writes-are-valid", []traceCase{
		{name: "for ever", run: refused(time.Hour), violation: ever},
		{name: "too soon to say", run: refused(time.Minute), undecided: true},
		{name: "once, and given up", run: refused(time.Millisecond), warning: ever},
		{name: "until it is put right", run: refused(time.Hour, func(b *tracetest.Builder, _ *unstructured.Unstructured) {
			b.Call(serviceCreate, trace.Reply{Code: http.StatusCreated})
		})},
		{name: "answered by making it anew", run: refused(time.Millisecond, func(b *tracetest.Builder, _ *unstructured.Unstructured) {
			b.Call(trace.Call{Verb: "delete", Ref: serviceCreate.Ref}, trace.Reply{Code: http.StatusOK})
		})},
		{name: "a sample has no excuse", violation: ever, run: refused(time.Hour, func(b *tracetest.Builder, widget *unstructured.Unstructured) {
			reportStatus(b, widget, "{phase: Failed}")
		})},
		{name: "an edit has one", abstention: "the status or an event says so", run: refused(time.Hour, func(b *tracetest.Builder, widget *unstructured.Unstructured) {
			b.Step("edit")
			reportStatus(b, widget, `{note: "sorry, spec.selector: field is immutable"}`)
		})},
	})
}
