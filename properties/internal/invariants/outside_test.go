package invariants

import (
	"strconv"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/squall/squall/internal/testkit/tracetest"
	"github.com/squall/squall/sim/trace"
)

type outsideStep = func(*tracetest.Builder, *unstructured.Unstructured)

func outsideRun(steps ...outsideStep) func(*tracetest.Builder) {
	return servedWidget(0, "{phase: Ready}", pastEveryDeadline, steps...)
}

func handled(call trace.Call, effect trace.Effect) outsideStep {
	return func(b *tracetest.Builder, _ *unstructured.Unstructured) {
		sent := b.Send(call)
		b.Add(trace.Event{Type: trace.Handled, Process: theOperator, Call: sent, Effect: &effect})
		b.Answer(sent, trace.Reply{Code: 200})
	}
}

func toStub(method, verb, path string, targets ...int) trace.Call {
	return trace.Call{
		Verb: verb, Ref: trace.Ref{Resource: trace.OutsideResource, Name: "cloud.test/" + path},
		Outside: &trace.Outside{Method: method, Names: targets, Targets: targets},
	}
}

func answered(effect trace.Effect) outsideStep {
	return handled(toStub("POST", "create", "nets"), effect)
}

func makesNet(id int) outsideStep { return answered(trace.Effect{Code: 201, ID: id}) }

func deletesNet(id int) outsideStep {
	return handled(toStub("DELETE", "delete", "nets/#"+strconv.Itoa(id), id), trace.Effect{Code: 204})
}

func puts(path string) outsideStep {
	return handled(toStub("PUT", "update", path), trace.Effect{Code: 200})
}

func recordsNet(id int) outsideStep {
	return func(b *tracetest.Builder, widget *unstructured.Unstructured) {
		b.Put(theOperator, tracetest.Set(widget, "status", "{phase: Ready, id: net}")).Fields = map[string]string{"ids": strconv.Itoa(id)}
	}
}

func userDeletes(b *tracetest.Builder, widget *unstructured.Unstructured) {
	b.Delete(trace.User, widget)
}

func TestOutsideDuplicates(t *testing.T) {
	once := against(outsideRun(makesNet(1), recordsNet(1)))
	login := func(id int) outsideStep { return answered(trace.Effect{Code: 201, ID: id, Login: true}) }
	presents := func(id int) outsideStep {
		return func(b *tracetest.Builder, _ *unstructured.Unstructured) {
			call := toStub("GET", "get", "disks")
			call.Outside.Presents = []int{id}
			b.Call(call, trace.Reply{Code: 200})
		}
	}
	runTraceCases(t, "no-duplicates", []traceCase{
		{name: "made twice", references: once, run: outsideRun(makesNet(1), makesNet(2), recordsNet(2)), violation: "made 2 outside resources by POST cloud.test/nets"},
		{name: "may yet be trimmed", references: once, run: servedWidget(0, "{}", time.Minute, makesNet(1), makesNet(2), recordsNet(2), recordsNet(1)), undecided: true},
		{name: "surplus deleted", references: once, run: outsideRun(makesNet(1), makesNet(2), recordsNet(2), deletesNet(1))},
		{name: "idempotent create", references: once, run: outsideRun(makesNet(1), makesNet(1), recordsNet(1))},
		{name: "refused create", references: once, run: outsideRun(makesNet(1), answered(trace.Effect{Code: 409}), recordsNet(1))},
		{name: "repeated PUT", references: against(outsideRun(puts("buckets/a"))), run: outsideRun(puts("buckets/a"), puts("buckets/a"))},
		{name: "second login", references: against(outsideRun(login(1))), run: outsideRun(login(1), login(2))},
		{name: "second key", references: against(outsideRun(makesNet(1), presents(1))), run: outsideRun(makesNet(1), makesNet(2), presents(2))},
		{name: "notification", references: against(outsideRun(makesNet(1))), run: outsideRun(makesNet(1), makesNet(2)), warning: "may be harmless"},
		{name: "expires", references: once, run: outsideRun(answered(trace.Effect{Code: 201, ID: 1, Expires: true}), makesNet(2), recordsNet(2)), warning: "may expire"},
		{name: "with no fault", run: outsideRun(makesNet(1), makesNet(2), recordsNet(2)), warning: "on no object's record"},
	})
}

func TestOutsideOrphans(t *testing.T) {
	tidy, leaky := outsideRun(makesNet(1), recordsNet(1), userDeletes, deletesNet(1)), outsideRun(makesNet(1), recordsNet(1), userDeletes)
	byFilter := handled(toStub("DELETE", "delete", "nets"), trace.Effect{Code: 204})
	runTraceCases(t, "no-orphans", []traceCase{
		{name: "never deleted", references: against(tidy), run: leaky, violation: "was never deleted"},
		{name: "deleted", references: against(tidy), run: tidy},
		{name: "never made", references: against(tidy), run: outsideRun(userDeletes)},
		{name: "deleted by a filter", references: against(tidy), run: outsideRun(makesNet(1), userDeletes, byFilter), warning: "gone with something else"},
		{name: "kept without faults too", references: against(leaky), run: leaky, warning: "outlived widgets/web"},
		{name: "PUT and left", references: against(outsideRun(puts("buckets/a"), userDeletes, handled(toStub("DELETE", "delete", "buckets/a"), trace.Effect{Code: 204}))),
			run: outsideRun(puts("buckets/a"), userDeletes), violation: "PUT cloud.test/buckets/*"},
	})
}

func TestMissingOutsideEffects(t *testing.T) {
	execs := func(code int) outsideStep {
		return handled(trace.Call{Verb: "create", Ref: trace.Ref{Resource: "pods", Name: "web-0"}, Subresource: "exec", Query: "command=db&command=init"}, trace.Effect{Code: code})
	}
	registers := outsideRun(puts("members/web"))
	runTraceCases(t, "same-outcome", []traceCase{
		{name: "never sent", references: against(registers), run: outsideRun(), violation: "never carried out PUT cloud.test/members/*"},
		{name: "sent twice", references: against(registers), run: outsideRun(puts("members/web"), puts("members/web"))},
		{name: "not in every reference", references: against(registers, outsideRun()), run: outsideRun()},
		{name: "deleted first", references: against(outsideRun(puts("members/web"), userDeletes)), run: outsideRun(userDeletes), abstention: "while the operator was at work"},
		{name: "command failed", references: against(outsideRun(execs(0))), run: outsideRun(execs(1)), violation: "exec db init"},
		{name: "command that only looks", references: against(outsideRun(execs(0), execs(0))), run: outsideRun(), warning: "exec db init"},
	})
}
