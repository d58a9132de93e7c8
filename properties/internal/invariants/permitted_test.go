package invariants

import (
	"net/http"
	"testing"

	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/squall/squall/internal/policy/rbac"
	"github.com/squall/squall/internal/testkit/tracetest"
	"github.com/squall/squall/sim/trace"
)

func TestPermitted(t *testing.T) {
	const refusal = "deployments.apps is forbidden"
	send := func(verb, source string, denied bool, around ...func(*tracetest.Builder)) func(*tracetest.Builder) {
		return func(b *tracetest.Builder) {
			b.Add(trace.Event{Type: trace.Process, Process: "bound", Name: trace.ProcessStarted, Fields: map[string]string{"role": "operator", "serviceAccount": "system/manager"}})
			call := trace.Call{Verb: verb, Ref: trace.Ref{Group: "apps", Resource: "deployments", Namespace: "default", Name: "web"}}
			reply := trace.Reply{Code: http.StatusForbidden, Message: refusal, Fault: "forbidden"}
			if b.Source = source; denied {
				reply.Fault, reply.Denied = "", []trace.Permission{rbac.Needed(verb, call.Ref, "")}
			}
			if len(around) > 0 {
				around[0](b)
			}
			b.Call(call, reply)
			if len(around) > 1 {
				around[1](b)
			}
		}
	}
	nothing := func(*tracetest.Builder) {}
	complain := func(b *tracetest.Builder) {
		b.Add(trace.Event{Type: trace.Log, Process: theOperator, Name: "error", Message: "Reconciler error: " + refusal})
	}
	revoke := func(b *tracetest.Builder) {
		role := &rbacv1.Role{ObjectMeta: tracetest.Meta("manager", nil)}
		b.Put("installer", role)
		b.Delete(trace.User, role)
	}
	runTraceCases(t, "permitted", []traceCase{
		{name: "a write", run: send("create", "a/b.go:7", true), violation: "which a/b.go:7 asks for; add // +kubebuilder:rbac:groups=apps,resources=deployments,verbs=create"},
		{name: "an informer's list", run: send("list", "", true), violation: "verbs=list"},
		{name: "a read that fails the reconcile", run: send("get", "a/b.go:7", true, nothing, complain), violation: "verbs=get"},
		{name: "a read that it does without", run: send("get", "a/b.go:7", true), warning: "verbs=get"},
		{name: "an injected refusal", run: send("create", "a/b.go:7", false)},
		{name: "after the role was deleted", run: send("create", "a/b.go:7", true, revoke), abstention: "took a role"},
	})
}
