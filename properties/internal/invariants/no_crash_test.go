package invariants

import (
	"testing"

	"github.com/stretchr/testify/assert"
	coordinationv1 "k8s.io/api/coordination/v1"

	"github.com/squall/squall/internal/testkit/tracetest"
	"github.com/squall/squall/internal/text/stack"
	"github.com/squall/squall/sim/trace"
)

const recoveredPanicStack = `goroutine 7 [running]:
example.com/op/logging.Report()
	/src/op/logging/report.go:9 +0x1
panic({0x1, 0x2})
	/go/src/runtime/panic.go:783 +0x132
runtime.panicdottypeE(...)
	/go/src/runtime/iface.go:275
example.com/op/controller.(*Reconciler).onDelete(0x1)
	/src/op/controller/events.go:42 +0x1d
k8s.io/client-go/tools/cache.(*processorListener).run()
	/mod/cache/shared_informer.go:1
`

func TestNoCrashNamesTheLineThatPanicked(t *testing.T) {
	assert.Equal(t, "controller/events.go:42", stack.Site(recoveredPanicStack))
}

func TestNoCrash(t *testing.T) {
	exits := func(message string, before ...func(*tracetest.Builder)) func(*tracetest.Builder) {
		return func(b *tracetest.Builder) {
			for _, step := range before {
				step(b)
			}
			b.Exit(theOperator, 1, message)
		}
	}
	panics := func(message string, before ...func(*tracetest.Builder)) func(*tracetest.Builder) {
		return exits("panic", append(before, func(b *tracetest.Builder) {
			b.Add(trace.Event{Type: trace.Process, Process: theOperator, Name: trace.ProcessPanicked, Message: message})
		})...)
	}
	works := func(b *tracetest.Builder) {
		b.Reconcile = 1
		createWorkers(b, applyWidget(b, "web"), 0, 1)
		b.Reconcile = 0
	}
	failedList := func(b *tracetest.Builder) {
		b.Fault("request", "error", trace.Ref{})
		b.Call(trace.Call{Verb: "list", Ref: allPods}, injected500)
	}
	lease := &coordinationv1.Lease{ObjectMeta: tracetest.Meta("lock", nil)}
	leads := func(b *tracetest.Builder) { b.Put(theOperator, lease.DeepCopy()) }
	failedRenewal := func(b *tracetest.Builder) {
		b.Call(trace.Call{Verb: "update", Ref: tracetest.RefOf(lease)}, injected500)
	}
	runTraceCases(t, "no-crash", []traceCase{
		{name: "panic, reported once", violation: "the operator panicked: bad cast", run: exits("panic", func(b *tracetest.Builder) {
			b.Add(trace.Event{Type: trace.Process, Process: theOperator, Name: trace.ProcessPanicked, Message: "bad cast", Stack: recoveredPanicStack})
		})},
		{name: "gives up starting", run: panics("list failed", failedList), warning: "panicked: list failed"},
		{name: "trips as it starts", run: panics("runtime error: nil map", failedList), violation: "nil map"},
		{name: "panics on an error at work", run: panics("list failed", works, failedList), violation: "list failed"},
		{name: "deadlock", run: func(b *tracetest.Builder) { b.Process(theOperator, trace.ProcessStuck) }, violation: "is stuck"},
		{name: "exit with no fault", run: exits("no scheme"), violation: "exited by itself: no scheme"},
		{name: "exit on an error at work", run: exits("list failed", works, failedList), violation: "list failed"},
		{name: "exit while leading", run: exits("boom", leads, works), violation: "boom"},
		{name: "exit when a watch closes", violation: "closed", run: exits("closed", func(b *tracetest.Builder) { b.Fault("watch", "close", trace.Ref{}) })},
		{name: "start-up under faults", run: exits("list failed", failedList)},
		{name: "cache sync under faults", run: exits("failed to wait for pod caches to sync", works, failedList)},
		{name: "lease lost", run: exits("leader election lost", works)},
		{name: "lease lost, in its own words", run: exits("bye", leads, works, failedRenewal)},
		{name: "killed", run: func(b *tracetest.Builder) { b.Process(theOperator, trace.ProcessKilled) }},
		{name: "container fails", run: func(b *tracetest.Builder) {
			b.Start("driver", trace.RoleContainer)
			b.Exit("driver", 11, "too many failures")
		}},
	})
}
