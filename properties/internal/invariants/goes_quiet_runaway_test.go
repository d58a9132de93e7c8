package invariants

import (
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/squall/squall/internal/testkit/tracetest"
	"github.com/squall/squall/sim/trace"
)

func TestRunaway(t *testing.T) {
	overrun := trace.Event{Type: trace.Busy, Name: trace.BusyOverrun}
	nothing := func(*tracetest.Builder) {}
	creates := func(spec string, gap time.Duration, then func(*tracetest.Builder)) func(*tracetest.Builder) {
		return func(b *tracetest.Builder) {
			widget := tracetest.Set(tracetest.Custom("example.com/v1", "Widget", "web"), "spec", spec)
			b.Put(trace.User, widget)
			for i := range 200 {
				b.Wait(gap)
				createWorkers(b, widget, i, i+1)
			}
			then(b)
			b.Add(overrun)
		}
	}
	piles := func(spec string, gap, then time.Duration, phase corev1.PodPhase) func(*tracetest.Builder) {
		return func(b *tracetest.Builder) {
			widget := tracetest.Set(tracetest.Custom("example.com/v1", "Widget", "web"), "spec", spec)
			b.Put(trace.User, widget)
			b.Heal()
			for i := range 400 {
				b.Wait(gap)
				pod := createWorkers(b, widget, i, i+1)[0]
				pod.Status.Phase = phase
				b.Put("kubelet", pod)
			}
			b.Wait(then)
			b.Add(trace.Event{Type: trace.Busy})
		}
	}
	logs := func(gap time.Duration, between func(*tracetest.Builder)) func(*tracetest.Builder) {
		return func(b *tracetest.Builder) {
			for range 200 {
				b.Wait(gap)
				between(b)
				b.Add(trace.Event{Type: trace.Log, Process: theOperator, Message: "again"})
			}
			b.Add(overrun)
		}
	}
	runTraceCases(t, "goes-quiet", []traceCase{
		{name: "creates without end", run: creates("{size: 3, port: 8080}", time.Millisecond, nothing), violation: "wrote pods 200 times"},
		{name: "has numbers that count nothing", violation: "wrote pods 200 times", run: creates(
			"{size: 3, ports: [8080], timeoutSeconds: 300, securityContext: {runAsUser: 65532}}", time.Millisecond, nothing)},
		{name: "was given a long list", run: creates("{users: ["+strings.Repeat("{admin: true}, ", 200)+"]}", time.Millisecond, nothing)},
		{name: "works for an outside service", run: creates("{size: 3}", time.Millisecond, func(b *tracetest.Builder) {
			b.Add(trace.Event{Type: trace.Dial, Name: trace.DialConnected, Process: theOperator})
		})},
		{name: "was asked for many", run: creates("{size: 200}", time.Millisecond, nothing)},
		{name: "was asked for groups", run: creates("{groups: 10, size: 10}", time.Millisecond, nothing)},
		{name: "creates now and then", run: creates("{size: 3}", time.Minute, nothing)},
		{name: "stopped long before", run: creates("{size: 3}", time.Millisecond, func(b *tracetest.Builder) { b.Wait(time.Hour) })},
		{name: "the user went on", run: creates("{size: 3}", time.Millisecond, func(b *tracetest.Builder) { b.Step("churn") })},
		{name: "piles up slowly", run: piles("{size: 3}", 2*time.Second, 0, corev1.PodRunning), violation: "created 400 pods in 13m18s"},
		{name: "scales out slowly", run: piles("{size: 500}", 2*time.Second, 0, corev1.PodRunning)},
		{name: "runs one job after another", run: piles("{size: 3}", 2*time.Second, 0, corev1.PodSucceeded)},
		{name: "creates on a schedule", run: piles("{size: 3}", time.Minute, 0, corev1.PodRunning)},
		{name: "stopped piling up", run: piles("{size: 3}", 2*time.Second, time.Minute, corev1.PodRunning)},
		{name: "logs without end", run: logs(time.Millisecond, nothing), violation: "logged 200 lines"},
		{name: "logs on a timer", run: logs(time.Second, nothing)},
		{name: "logs one burst", run: logs(0, nothing)},
		{name: "logs its replies", run: logs(time.Millisecond, func(b *tracetest.Builder) { b.Call(serviceCreate, trace.Reply{Code: 200}) })},
	})
}
