package invariants

import (
	"net/http"
	"testing"
	"time"

	"github.com/squall/squall/internal/testkit/tracetest"
	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/sim/trace"
)

func TestRetryAfter(t *testing.T) {
	throttled := trace.Reply{Code: http.StatusTooManyRequests, RetryAfter: 5 * time.Second, Fault: "throttle"}
	ownedBy := func(uid string) trace.Call {
		call := serviceCreate
		call.Body = []byte(`{"metadata":{"ownerReferences":[{"uid":"` + uid + `"}]}}`)
		return call
	}
	resend := func(after time.Duration, between func(*tracetest.Builder), second trace.Call) func(*tracetest.Builder) {
		return func(b *tracetest.Builder) {
			b.Reconcile = 1
			b.Call(ownedBy("a"), throttled)
			b.Wait(after)
			between(b)
			b.Send(second)
		}
	}
	nothing := func(*tracetest.Builder) {}
	requeue := func(b *tracetest.Builder) { b.Reconcile++ }
	strict := judge.Rules{Strict: []trace.Match{{Verb: "create"}}}
	otherName := ownedBy("a")
	otherName.Name = "api"
	const early = "the operator resent a request 4.9s before the server allowed it"
	const soon = 100 * time.Millisecond
	runTraceCases(t, "retry-after", []traceCase{
		{name: "own loop", run: resend(soon, nothing, ownedBy("a")), violation: early},
		{name: "requeue", run: resend(soon, requeue, ownedBy("a")), warning: early},
		{name: "strict requeue", rules: strict, run: resend(soon, requeue, ownedBy("a")), violation: early},
		{name: "from another line", run: resend(soon, func(b *tracetest.Builder) { b.Source = "other.go:1" }, ownedBy("a")), warning: early},
		{name: "on time", rules: strict, run: resend(5*time.Second, nothing, ownedBy("a"))},
		{name: "another name", rules: strict, run: resend(soon, nothing, otherName)},
		{name: "re-created owner", rules: strict, run: resend(soon, requeue, ownedBy("b"))},
		{name: "restarted", rules: strict, run: resend(soon, func(b *tracetest.Builder) { b.Start(theOperator, trace.RoleOperator) }, ownedBy("a"))},
		{name: "already in flight", rules: strict, run: func(b *tracetest.Builder) {
			first := b.Send(serviceCreate)
			b.Send(serviceCreate)
			b.Answer(first, throttled)
		}},
		{name: "unowned child of a namesake", rules: strict, run: func(b *tracetest.Builder) {
			widget := applyWidget(b, "web")
			b.Call(serviceCreate, throttled)
			b.Delete(trace.User, widget)
			applyWidget(b, "web")
			b.Send(serviceCreate)
		}},
		{name: "reflector", warning: "5s before", run: func(b *tracetest.Builder) {
			b.Source = ""
			b.Call(trace.Call{Verb: "list", Ref: allPods}, throttled)
			b.Send(trace.Call{Verb: "list", Ref: allPods})
		}},
	})
}
