package invariants

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/squall/squall/internal/testkit/tracetest"
	"github.com/squall/squall/sim/trace"
)

func TestGoesQuiet(t *testing.T) {
	beats := func(n int, gap, then time.Duration, between func(*tracetest.Builder)) func(*tracetest.Builder) {
		return func(b *tracetest.Builder) {
			widget := applyWidget(b, "web")
			for i := range n {
				b.Wait(gap)
				between(b)
				reportStatus(b, widget, fmt.Sprintf("{beat: %d}", i))
			}
			b.Wait(then)
		}
	}
	nothing := func(*tracetest.Builder) {}
	replaces := func(phase corev1.PodPhase) func(*tracetest.Builder) {
		return func(b *tracetest.Builder) {
			widget := applyWidget(b, "web")
			for i := range 100 {
				pod := createWorkers(b, widget, i, i+1)[0]
				pod.Status.Phase = phase
				b.Put("kubelet", pod)
				b.Wait(2 * time.Second)
				b.Delete(theOperator, pod)
			}
		}
	}
	collected := func(before func(*tracetest.Builder, trace.Object)) func(*tracetest.Builder) {
		return func(b *tracetest.Builder) {
			widget := applyWidget(b, "web")
			b.Fault("watch", "watch-lag", allWidgets)
			before(b, widget)
			for range 400 {
				child := &corev1.Secret{ObjectMeta: tracetest.Meta("web", widget)}
				b.Put(theOperator, child)
				b.Wait(time.Second)
				b.Delete("garbage-collector", child)
			}
		}
	}
	lateNews := func(writer string) func(*tracetest.Builder) {
		return func(b *tracetest.Builder) {
			watching, write := b.Watch(theOperator, trace.Ref{Resource: "pods"}), b.Put(writer, tracetest.Pod("p", nil))
			beats(300, time.Millisecond, 0, func(b *tracetest.Builder) { b.Deliver(watching, write) })(b)
		}
	}
	runTraceCases(t, "goes-quiet", []traceCase{
		{name: "status loop", run: beats(130, time.Second, 0, nothing), violation: "wrote widgets/web 130 times in 2m9s, changing status.beat"},
		{name: "fast loop", run: beats(300, time.Millisecond, 0, nothing), violation: "300 times"},
		{name: "healthy pods replaced for ever", run: replaces(corev1.PodRunning), violation: "deleting it and making it again"},
		{name: "cut short", violation: "in a tight loop", run: func(b *tracetest.Builder) {
			b.Add(trace.Event{Type: trace.Busy, Name: trace.BusyHotLoop, Process: theOperator, Call: b.Call(serviceCreate, trace.Reply{Code: http.StatusOK})})
		}},
		{name: "child of a live owner is collected", violation: "secrets/web 400 times", run: collected(func(*tracetest.Builder, trace.Object) {})},
		{name: "owner's deletion is never learnt", violation: "secrets/web", run: collected(func(b *tracetest.Builder, widget trace.Object) {
			b.Delete(trace.User, widget)
			b.Heal()
		})},
		{name: "owner's deletion is held up", run: collected(func(b *tracetest.Builder, widget trace.Object) { b.Delete(trace.User, widget) })},
		{name: "may yet stop", run: beats(30, time.Second, 0, nothing), undecided: true},
		{name: "stopped", run: beats(30, time.Second, time.Minute, nothing)},
		{name: "heartbeat", run: beats(10, time.Minute, 0, nothing), warning: "10 times in 9m0s"},
		{name: "follows its pods", run: beats(300, time.Second, 0, func(b *tracetest.Builder) { b.Put("kubelet", tracetest.Pod("p", nil)) })},
		{name: "follows its pods late", run: lateNews("kubelet")},
		{name: "follows the user late", run: lateNews(trace.User)},
		{name: "follows its own writes", run: lateNews(theOperator), violation: "300 times"},
		{name: "follows the user", run: beats(300, time.Second, 0, func(b *tracetest.Builder) { b.Step("edit") })},
		{name: "finished pods replaced", run: replaces(corev1.PodSucceeded)},
		{name: "lease renewals", run: func(b *tracetest.Builder) {
			lease := &coordinationv1.Lease{ObjectMeta: tracetest.Meta("lock", nil)}
			for range 400 {
				b.Wait(2 * time.Second)
				b.Put(theOperator, lease)
			}
		}},
	})
}
