package invariants

import (
	"net/http"
	"testing"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/squall/squall/internal/testkit/tracetest"
	"github.com/squall/squall/sim/trace"
)

func TestWatchResumes(t *testing.T) {
	ended := func(wait time.Duration, then func(*tracetest.Builder)) func(*tracetest.Builder) {
		return func(b *tracetest.Builder) {
			b.EndWatch(b.Watch(theOperator, allPods), trace.WatchExpired)
			then(b)
			b.Wait(wait)
		}
	}
	nothing := func(*tracetest.Builder) {}
	list := trace.Call{Verb: "list", Ref: allPods}
	client := func(how string, phase corev1.PodPhase) func(*tracetest.Builder) {
		return func(b *tracetest.Builder) {
			b.Start("client", trace.RoleClient)
			pod := tracetest.Pod("driver", nil)
			b.Put("client", pod)
			b.EndWatch(b.Watch("client", tracetest.RefOf(pod)), how)
			pod.Status.Phase = phase
			b.Put("kubelet", pod)
			b.Exit("client", 0, "")
		}
	}
	const lost = "the operator did not watch pods again after the watch expired"
	runTraceCases(t, "watch-resumes", []traceCase{
		{name: "never", run: ended(3*time.Minute, nothing), violation: lost},
		{name: "polls instead", violation: lost, run: ended(0, func(b *tracetest.Builder) {
			for range 6 {
				b.Wait(30 * time.Second)
				b.Call(list, trace.Reply{Code: http.StatusOK})
			}
		})},
		{name: "gives up after one try", violation: lost, run: ended(3*time.Minute, func(b *tracetest.Builder) { b.Call(trace.Call{Verb: "watch", Ref: allPods}, injected500) })},
		{name: "backing off", run: ended(time.Minute, nothing), undecided: true},
		{name: "resumed", run: ended(time.Hour, func(b *tracetest.Builder) { b.Watch(theOperator, allPods) })},
		{name: "killed", run: ended(time.Hour, func(b *tracetest.Builder) { b.Process(theOperator, trace.ProcessKilled) })},
		{name: "paused", run: ended(time.Hour, func(b *tracetest.Builder) { b.Process(theOperator, trace.ProcessPaused) })},
		{name: "list hangs", run: ended(time.Hour, func(b *tracetest.Builder) { b.Send(list) })},
		{name: "list keeps failing", undecided: true, run: ended(time.Minute, func(b *tracetest.Builder) {
			for range 10 {
				b.Wait(time.Minute)
				b.Call(list, injected500)
			}
		})},
		{name: "nothing left to watch", run: func(b *tracetest.Builder) {
			b.EndWatch(b.Send(trace.Call{Verb: "watch", Ref: allPods, Query: "labelSelector=app%3Dgone"}), trace.WatchClosed)
			b.Wait(time.Hour)
		}},
		{name: "client takes expiry for the end", run: client(trace.WatchExpired, corev1.PodRunning), violation: "the client exited when its watch expired, while pods/driver was still running"},
		{name: "client exits on a close", run: client(trace.WatchClosed, corev1.PodRunning), warning: "watch closed"},
		{name: "client's pod has ended", run: client(trace.WatchExpired, corev1.PodSucceeded)},
		{name: "client stopped the watch", run: client(trace.WatchStopped, corev1.PodRunning)},
	})
}

func TestWatchResumesOnlyWhileLeading(t *testing.T) {
	renews := func(times int) func(*tracetest.Builder) {
		return func(b *tracetest.Builder) {
			lease := &coordinationv1.Lease{ObjectMeta: tracetest.Meta("lock", nil)}
			b.EndWatch(b.Watch(theOperator, allPods), trace.WatchClosed)
			for range times {
				b.Put(theOperator, lease)
				b.Wait(10 * time.Second)
			}
			b.Wait(time.Hour)
		}
	}
	runTraceCases(t, "watch-resumes", []traceCase{
		{name: "still leads", run: renews(30), violation: "did not watch pods again"},
		{name: "stepped down", run: renews(1)},
	})
}
