package invariants

import (
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/squall/squall/internal/testkit/tracetest"
	"github.com/squall/squall/sim/trace"
)

func TestStaysDeleted(t *testing.T) {
	deleted := func(then func(*tracetest.Builder)) func(*tracetest.Builder) {
		return func(b *tracetest.Builder) {
			b.Delete(trace.User, applyWidget(b, "web"))
			then(b)
		}
	}
	again := func() trace.Object { return tracetest.Custom("example.com/v1", "Widget", "web") }
	secret := func(owned bool) func(*tracetest.Builder) {
		return func(b *tracetest.Builder) {
			var owner trace.Object = applyWidget(b, "web")
			key := &corev1.Secret{ObjectMeta: tracetest.Meta("key", nil)}
			b.Put(trace.User, key)
			b.Delete(trace.User, key)
			if !owned {
				owner = nil
			}
			b.Put(theOperator, &corev1.Secret{ObjectMeta: tracetest.Meta("key", owner)})
		}
	}
	runTraceCases(t, "stays-deleted", []traceCase{
		{name: "by the operator", run: deleted(func(b *tracetest.Builder) { b.Put(theOperator, again()) }), violation: "created widgets/web again"},
		{name: "by the user", run: deleted(func(b *tracetest.Builder) { applyWidget(b, "web") })},
		{name: "and taken away again", warning: "created widgets/web again", run: deleted(func(b *tracetest.Builder) {
			widget := again()
			b.Put(theOperator, widget)
			b.Delete(theOperator, widget)
		})},
		{name: "supplied for a live owner", run: secret(true)},
		{name: "perhaps supplied for one", run: secret(false), warning: "created secrets/key again"},
	})
}
