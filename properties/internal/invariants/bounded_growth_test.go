package invariants

import (
	"fmt"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/squall/squall/internal/testkit/tracetest"
	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/sim/trace"
)

func TestBoundedGrowth(t *testing.T) {
	// sizes has the probe before the churn, after each round, and at the end.
	churn := func(kind trace.ProbeKind, path string, wait time.Duration, leave func(name string) trace.Object, sizes ...int) func(*tracetest.Builder) {
		return func(b *tracetest.Builder) {
			b.Step("churn")
			for round := range 4 {
				for i := 0; round > 0 && i < 4; i++ {
					widget := applyWidget(b, fmt.Sprintf("w%d%d", round, i))
					if leave != nil {
						b.Put(theOperator, leave(widget.GetName()+"-data"))
					}
					b.Delete(trace.User, widget)
				}
				b.Settle(trace.Probe{Kind: kind, Path: path, Size: sizes[round]})
			}
			healAndWait(b, wait, trace.Probe{Kind: kind, Path: path, Size: sizes[4]})
		}
	}
	sized := func(sizes ...int) func(*tracetest.Builder) {
		return churn(trace.ProbeCollection, "R.m", pastEveryDeadline, nil, sizes...)
	}
	leaving := func(leave func(string) trace.Object) func(*tracetest.Builder) {
		return churn(trace.ProbeCollection, "R.m", pastEveryDeadline, leave, 0, 0, 0, 0, 0)
	}
	runTraceCases(t, "bounded-growth", []traceCase{
		{name: "map", run: sized(0, 4, 8, 12, 12), violation: "R.m grew from 0 to 12 while 12 objects were created and deleted"},
		{name: "goroutines", run: churn(trace.ProbeGoroutines, "a/b.go:7", pastEveryDeadline, nil, 1, 5, 9, 13, 13), violation: "goroutines started at a/b.go:7"},
		{name: "series", run: churn(trace.ProbeSeries, "widget_ready", pastEveryDeadline, nil, 0, 4, 8, 12, 12), violation: "series of widget_ready"},
		{name: "library series", run: churn(trace.ProbeSeries, "rest_client_requests_total", pastEveryDeadline, nil, 0, 4, 8, 12, 12)},
		{name: "within the grace", run: churn(trace.ProbeCollection, "R.m", time.Minute, nil, 0, 4, 8, 12, 12), undecided: true},
		{name: "expires", run: sized(0, 4, 8, 12, 1)},
		{name: "warms up", run: sized(0, 9, 9, 9, 9)},
		{name: "bounded", run: sized(0, 4, 8, 8, 8)},
		{name: "ignored", rules: judge.Rules{IgnoreProbes: []string{"R"}}, run: sized(0, 4, 8, 12, 12)},
		{name: "objects", violation: "12 configmaps were left behind", run: leaving(func(name string) trace.Object {
			return &corev1.ConfigMap{ObjectMeta: tracetest.Meta(name, nil)}
		})},
		{name: "claims", warning: "12 persistentvolumeclaims", run: leaving(func(name string) trace.Object {
			return &corev1.PersistentVolumeClaim{ObjectMeta: tracetest.Meta(name, nil)}
		})},
	})
}

func TestBoundedGrowthOfFailedPods(t *testing.T) {
	rejected := func(rounds, batch int, tidy bool, wait func(round int) time.Duration) func(*tracetest.Builder) {
		return func(b *tracetest.Builder) {
			widget := applyWidget(b, "web")
			for round := range rounds {
				for _, pod := range createWorkers(b, widget, round*batch, (round+1)*batch) {
					pod.Status.Phase = corev1.PodFailed
					if b.Put("kubelet", pod); tidy {
						b.Delete(theOperator, pod)
					}
				}
				b.Wait(wait(round))
			}
		}
	}
	steady := func(int) time.Duration { return time.Second }
	quickly := func(working int) func(*tracetest.Builder) {
		return func(b *tracetest.Builder) {
			rejected(120, 1, false, func(int) time.Duration { return 50 * time.Millisecond })(b)
			createWorkers(b, b.Trace().Live()[tracetest.RefOf(tracetest.Custom("example.com/v1", "Widget", "web"))], 120, 120+working)
		}
	}
	runTraceCases(t, "bounded-growth", []traceCase{
		{name: "pile", run: rejected(60, 1, false, steady), violation: "59 failed pods of widgets/web piled up in 59s"},
		{name: "quick pile", run: quickly(3), violation: "119 failed pods"},
		{name: "first pods of a large owner", run: quickly(100)},
		{name: "deleted", run: rejected(60, 1, true, steady)},
		{name: "one big batch", run: rejected(1, 100, false, steady)},
		{name: "backs off", run: rejected(9, 10, false, func(round int) time.Duration { return time.Second << round })},
		{name: "slow", run: rejected(60, 1, false, func(int) time.Duration { return time.Minute })},
	})
}
