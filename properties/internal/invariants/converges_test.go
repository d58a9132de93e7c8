package invariants

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/squall/squall/internal/testkit/tracetest"
	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/sim/trace"
)

// servedWidget is a run that ends with so many workers and such a status.
func servedWidget(workers int, status string, wait time.Duration, also ...func(*tracetest.Builder, *unstructured.Unstructured)) func(*tracetest.Builder) {
	return func(b *tracetest.Builder) {
		widget := applyWidget(b, "web")
		createWorkers(b, widget, 0, workers)
		reportStatus(b, widget, status)
		for _, more := range also {
			more(b, widget)
		}
		healAndWait(b, wait)
	}
}

func TestConverges(t *testing.T) {
	const ready, unready = `{conditions: [{type: Ready, status: "True"}]}`, `{conditions: [{type: Ready, status: "False", reason: Waiting}]}`
	reference := against(servedWidget(3, ready, time.Minute))
	hit := func(b *tracetest.Builder, _ *unstructured.Unstructured) {
		b.Fault("pod", "crash", trace.Ref{Resource: "pods", Namespace: "default", Name: "web-0"})
	}
	edit := func(b *tracetest.Builder, widget *unstructured.Unstructured) {
		b.Put(trace.User, tracetest.Set(widget, "spec", "{size: 2}"))
	}
	busy := func(b *tracetest.Builder) {
		servedWidget(3, ready, pastEveryDeadline)(b)
		b.Add(trace.Event{Type: trace.Busy, Message: "operator get pods"})
	}
	queue := func(admitted string, wait time.Duration) func(*tracetest.Builder) {
		return func(b *tracetest.Builder) {
			widgets := map[string]trace.Object{"a": applyWidget(b, "a"), "b": applyWidget(b, "b")}
			createWorkers(b, widgets[admitted], 0, 1)
			healAndWait(b, wait)
		}
	}
	// The operator learns of an edit after lag, and the worker ends after work.
	suspended := func(lag, work time.Duration, status string, wait time.Duration) func(*tracetest.Builder) {
		return func(b *tracetest.Builder) {
			widget := applyWidget(b, "web")
			pod := createWorkers(b, widget, 0, 1)[0]
			watching := b.Watch(theOperator, trace.Ref{Group: "example.com", Resource: "widgets"})
			edited := b.Put(trace.User, tracetest.Set(widget, "spec", "{suspend: true}"))
			b.Wait(lag)
			b.Deliver(watching, edited)
			b.Wait(work - lag)
			pod.Status.Phase = corev1.PodSucceeded
			b.Put("kubelet", pod)
			reportStatus(b, widget, status)
			healAndWait(b, wait)
		}
	}
	stopped := against(suspended(0, 10*time.Second, "{phase: Suspended}", time.Minute))
	const started, complete = `{type: Started, status: "True"}`, `{type: Complete, status: "True"}`
	// The status has one list of conditions while the worker runs, and another once that is in the given phase.
	stages := func(during string, phase corev1.PodPhase, after string, wait time.Duration) func(*tracetest.Builder) {
		return servedWidget(0, "{}", wait, func(b *tracetest.Builder, widget *unstructured.Unstructured) {
			pod := createWorkers(b, widget, 0, 1)[0]
			reportStatus(b, widget, "{conditions: ["+during+"]}")
			pod.Status.Phase = phase
			b.Put("kubelet", pod)
			reportStatus(b, widget, "{conditions: ["+after+"]}")
		})
	}
	staged := func(phase corev1.PodPhase) []func(*tracetest.Builder) {
		return against(stages(started, phase, started+", "+complete, time.Minute))
	}
	editedTo := func(workers int) func(*tracetest.Builder, *unstructured.Unstructured) {
		return func(b *tracetest.Builder, widget *unstructured.Unstructured) {
			edit(b, widget)
			createWorkers(b, widget, 1, workers)
		}
	}
	runTraceCases(t, "converges", []traceCase{
		{name: "paused before it was ready", references: against(servedWidget(1, ready, time.Minute, editedTo(1))), run: servedWidget(0, "{}", pastEveryDeadline, edit), abstention: "another point of its work"},
		{name: "edited before it was ready", references: against(servedWidget(1, ready, time.Minute, editedTo(2))), run: servedWidget(0, "{}", pastEveryDeadline, edit), violation: "unset, against True"},
		{name: "a stage is passed over", references: staged(corev1.PodSucceeded), run: stages("", corev1.PodSucceeded, complete, pastEveryDeadline)},
		{name: "the end is not reached", references: staged(corev1.PodSucceeded), run: stages(started, corev1.PodSucceeded, started, pastEveryDeadline), violation: "[Complete].status unset"},
		{name: "a service lacks a condition", references: staged(corev1.PodRunning), run: stages("", corev1.PodRunning, complete, pastEveryDeadline), violation: "[Started].status unset"},
		{name: "an edit is ignored", references: stopped, run: suspended(0, 10*time.Second, "{phase: Completed}", pastEveryDeadline), violation: "Completed, against Suspended"},
		{name: "the work outran an edit", references: stopped, run: suspended(9*time.Second, 10*time.Second, "{phase: Completed}", pastEveryDeadline), abstention: "another point of its work"},
		{name: "missing child", references: reference, run: servedWidget(2, ready, pastEveryDeadline), violation: "widgets/web has 2 live pods, against 3 without the faults"},
		{name: "condition", references: reference, run: servedWidget(3, unready, pastEveryDeadline), violation: "status.conditions[Ready].status False, against True"},
		{name: "same pod fault", references: against(servedWidget(3, ready, time.Minute, hit)), run: servedWidget(2, ready, pastEveryDeadline, hit), violation: "2 live pods"},
		{name: "after a conflict", references: reference, violation: "2 live pods", run: servedWidget(2, ready, pastEveryDeadline, func(b *tracetest.Builder, widget *unstructured.Unstructured) {
			b.Put("other-writer", widget)
		})},
		{name: "lost again", references: reference, violation: "False, against True", run: servedWidget(3, ready, pastEveryDeadline, func(b *tracetest.Builder, widget *unstructured.Unstructured) {
			b.Wait(10 * time.Second)
			reportStatus(b, widget, unready)
		})},
		{name: "never settles", references: reference, run: busy, violation: "had not settled"},
		{name: "busy with no reference", run: busy, warning: "did not settle"},
		{name: "before the deadline", references: reference, run: servedWidget(2, ready, time.Minute), undecided: true},
		{name: "converged", references: reference, run: servedWidget(3, ready, time.Minute)},
		{name: "explained failure", abstention: "tells of a failure", references: reference, run: servedWidget(0, "{phase: Failed}", pastEveryDeadline)},
		{name: "pod fault in one run only", abstention: "did not strike alike", references: reference, run: servedWidget(2, unready, pastEveryDeadline, hit)},
		{name: "user fault in one run only", abstention: "were not the same", references: reference, run: servedWidget(2, unready, pastEveryDeadline, edit)},
		{name: "edit that came sooner", abstention: "another point of its work", references: against(servedWidget(3, ready, time.Minute, edit)), run: servedWidget(2, ready, pastEveryDeadline, edit)},
		{name: "references disagree", references: against(reference[0], servedWidget(2, ready, time.Minute)), run: servedWidget(1, ready, pastEveryDeadline)},
		{name: "another won the quota", abstention: "another came first", references: against(queue("a", time.Minute)), run: queue("b", pastEveryDeadline)},
		{name: "outlasted the reference", abstention: "longer than the reference", references: against(servedWidget(1, "{phase: Running}", time.Minute)), run: servedWidget(1, "{phase: Running}", pastEveryDeadline, func(b *tracetest.Builder, widget *unstructured.Unstructured) {
			b.Wait(time.Hour)
			reportStatus(b, widget, "{phase: Succeeded}")
		})},
		{name: "stated goal", rules: judge.Rules{Goal: widgetIsReady}, run: servedWidget(1, "{phase: Pending}", pastEveryDeadline), violation: "20m0s after healing, web is Pending"},
		{name: "stated goal replaces the reference", rules: judge.Rules{Goal: widgetIsReady}, references: reference, run: servedWidget(1, "{phase: Ready}", pastEveryDeadline)},
	})
}
