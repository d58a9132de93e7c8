package invariants

import (
	"testing"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"

	"github.com/squall/squall/internal/testkit/tracetest"
	"github.com/squall/squall/sim/trace"
)

func TestSingleLeader(t *testing.T) {
	const rival = "operator-2"
	acquire := func(b *tracetest.Builder, process string, lease *coordinationv1.Lease) {
		lease.Spec = coordinationv1.LeaseSpec{HolderIdentity: &process, LeaseDurationSeconds: new(int32(15))}
		b.Put(process, lease)
	}
	write := func(b *tracetest.Builder, process string) { b.Put(process, tracetest.Pod("p", nil)) }
	takeover := func(before func(*tracetest.Builder), after func(*tracetest.Builder, *coordinationv1.Lease)) func(*tracetest.Builder) {
		return func(b *tracetest.Builder) {
			b.Start(rival, trace.RoleOperator)
			lease := &coordinationv1.Lease{ObjectMeta: tracetest.Meta("lock", nil)}
			before(b)
			acquire(b, theOperator, lease)
			write(b, theOperator)
			b.Wait(16 * time.Second)
			acquire(b, rival, lease)
			b.Wait(time.Minute)
			after(b, lease)
		}
	}
	nothing := func(*tracetest.Builder) {}
	writes := func(b *tracetest.Builder, _ *coordinationv1.Lease) { write(b, theOperator) }
	resumed := func(ago time.Duration) func(*tracetest.Builder) {
		return takeover(nothing, func(b *tracetest.Builder, _ *coordinationv1.Lease) {
			b.Process(theOperator, trace.ProcessResumed)
			b.Wait(ago)
			write(b, theOperator)
		})
	}
	runTraceCases(t, "single-leader", []traceCase{
		{name: "goes on writing", run: takeover(nothing, writes), violation: "operator wrote pods/p 1m0s after operator-2 took over its lease"},
		{name: "just resumed", run: resumed(10 * time.Second)},
		{name: "long after resuming", run: resumed(20 * time.Second), violation: "took over"},
		{name: "the successor writes", run: takeover(nothing, func(b *tracetest.Builder, _ *coordinationv1.Lease) { write(b, rival) })},
		{name: "needs no lease for it", run: takeover(func(b *tracetest.Builder) { write(b, theOperator) }, writes)},
		{name: "leads again", run: takeover(nothing, func(b *tracetest.Builder, lease *coordinationv1.Lease) {
			acquire(b, theOperator, lease)
			b.Wait(time.Minute)
			write(b, theOperator)
		})},
		{name: "in flight", run: func(b *tracetest.Builder) {
			b.Start(rival, trace.RoleOperator)
			lease := &coordinationv1.Lease{ObjectMeta: tracetest.Meta("lock", nil)}
			acquire(b, theOperator, lease)
			slow := b.Send(trace.Call{Verb: "create", Ref: allPods})
			b.Wait(time.Minute)
			acquire(b, rival, lease)
			b.Commit(slow, tracetest.Pod("p", nil))
		}},
		{name: "never led", warning: "without ever holding the lease", run: takeover(nothing, func(b *tracetest.Builder, _ *coordinationv1.Lease) {
			b.Start(theOperator, trace.RoleOperator)
			b.Reconcile = 1
			write(b, theOperator)
		})},
	})
}
