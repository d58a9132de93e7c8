package invariants

import (
	"net/http"
	"testing"
	"time"

	"github.com/squall/squall/internal/testkit/tracetest"
	"github.com/squall/squall/sim/trace"
)

func TestBacksOff(t *testing.T) {
	retries := func(call trace.Call, reply trace.Reply, n int, wait func(try int) time.Duration) func(*tracetest.Builder) {
		return func(b *tracetest.Builder) {
			for try := range n {
				b.Reconcile++
				b.Call(call, reply)
				b.Wait(wait(try))
			}
		}
	}
	every := func(d time.Duration) func(int) time.Duration { return func(int) time.Duration { return d } }
	doubling := func(base, limit time.Duration) func(int) time.Duration {
		return func(try int) time.Duration { return min(base<<min(try, 20), limit) }
	}
	list, ok := trace.Call{Verb: "list", Ref: allPods}, trace.Reply{Code: http.StatusOK}
	lease := trace.Call{Verb: "update", Ref: trace.Ref{Resource: "leases", Name: "lock"}}
	runTraceCases(t, "backs-off", []traceCase{
		{name: "tight loop", run: retries(serviceCreate, injected500, 60, every(100*time.Millisecond)), violation: "60 times in 5.9s without slowing down"},
		{name: "relist storm", violation: "tried list pods 8 times", run: func(b *tracetest.Builder) {
			for range 8 {
				b.Call(list, ok)
				b.Call(trace.Call{Verb: "list", Ref: allPods, Query: "continue=a"}, ok)
				b.Call(trace.Call{Verb: "list", Ref: allPods, Query: "continue=b"}, trace.Reply{Code: http.StatusGone})
				b.Wait(10 * time.Second)
			}
		}},
		{name: "watch from an expired version", violation: "(Gone)", run: func(b *tracetest.Builder) {
			for range 60 {
				b.EndWatch(b.Watch(theOperator, allPods), trace.WatchExpired)
				b.Wait(50 * time.Millisecond)
			}
		}},
		{name: "cut short", violation: "in a tight loop", run: func(b *tracetest.Builder) {
			b.Add(trace.Event{Type: trace.Busy, Name: trace.BusyHotLoop, Process: theOperator, Call: b.Call(serviceCreate, injected500)})
		}},
		{name: "fixed requeue", run: retries(serviceCreate, injected500, 20, every(5*time.Second)), warning: "without slowing down"},
		{name: "stock back-off", run: retries(serviceCreate, injected500, 25, doubling(5*time.Millisecond, 1000*time.Second))},
		{name: "capped back-off", run: retries(list, injected500, 100, doubling(time.Second, 10*time.Second))},
		{name: "short outage", run: retries(list, injected500, 4, every(10*time.Second))},
		{name: "slow poll", run: retries(list, injected500, 20, every(30*time.Second))},
		{name: "paced by the server", run: retries(list, trace.Reply{Code: http.StatusTooManyRequests, RetryAfter: time.Second}, 100, every(time.Second))},
		{name: "paced by client-go", run: retries(list, trace.Reply{Fault: "lost"}, 100, every(time.Second))},
		{name: "not found is an answer", run: retries(serviceCreate, trace.Reply{Code: http.StatusNotFound}, 100, every(100*time.Millisecond))},
		{name: "leader election", run: retries(lease, injected500, 100, every(2*time.Second))},
		{name: "polls at that pace anyway", run: func(b *tracetest.Builder) {
			retries(list, ok, 3, every(10*time.Second))(b)
			retries(list, injected500, 20, every(10*time.Second))(b)
		}},
		{name: "woken by other writers", run: func(b *tracetest.Builder) {
			watching, pod := b.Watch(theOperator, allPods), tracetest.Pod("p", nil)
			retries(serviceCreate, injected500, 100, func(int) time.Duration {
				b.Deliver(watching, b.Put("kubelet", pod))
				return 100 * time.Millisecond
			})(b)
		}},
	})
}
