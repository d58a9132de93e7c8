package invariants

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/squall/squall/internal/testkit/tracetest"
	"github.com/squall/squall/properties/internal/judge"
)

func TestChildFailureNoticed(t *testing.T) {
	unpullable := corev1.PodStatus{Phase: corev1.PodPending, ContainerStatuses: []corev1.ContainerStatus{
		{State: corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: "ImagePullBackOff"}}},
	}}
	dead := corev1.PodStatus{Phase: corev1.PodFailed}
	troubled := func(status string, trouble corev1.PodStatus, lasts time.Duration, then ...func(*tracetest.Builder, *unstructured.Unstructured, *corev1.Pod)) func(*tracetest.Builder) {
		return func(b *tracetest.Builder) {
			widget := applyWidget(b, "web")
			pod := createWorkers(b, widget, 0, 1)[0]
			reportStatus(b, widget, status)
			pod.Status = trouble
			b.Put("kubelet", pod)
			b.Wait(lasts)
			for _, step := range then {
				step(b, widget, pod)
			}
		}
	}
	recovers := func(b *tracetest.Builder, _ *unstructured.Unstructured, pod *corev1.Pod) {
		pod.Status = corev1.PodStatus{Phase: corev1.PodRunning}
		b.Put("kubelet", pod)
	}
	reports := func(status string) func(*tracetest.Builder, *unstructured.Unstructured, *corev1.Pod) {
		return func(b *tracetest.Builder, widget *unstructured.Unstructured, _ *corev1.Pod) {
			reportStatus(b, widget, status)
		}
	}
	const submitted, long = "{state: Submitted}", 15 * time.Minute
	runTraceCases(t, "child-failure-noticed", []traceCase{
		{name: "image pull", run: troubled(submitted, unpullable, long, recovers), violation: "pods/web-0 has been unable to pull its image for 11m0s"},
		{name: "dead", run: troubled("{phase: Running}", dead, long), violation: "been Failed"},
		{name: "counted as ready", run: troubled("{phase: Running, ready: 1}", dead, long), violation: "been Failed"},
		{name: "only a heartbeat", violation: "been Failed", run: troubled(`{phase: Running, at: "2000-01-01T00:00:00Z"}`, dead, long, reports(`{phase: Running, at: "2000-01-01T00:15:00Z"}`))},
		{name: "moved on as if all were well", run: troubled(submitted, dead, long, reports("{state: Running}")), violation: "been Failed"},
		{name: "went back", run: troubled("{state: Running}", dead, long, reports(submitted))},
		{name: "owner has no status", run: troubled("{}", dead, long), warning: "been Failed"},
		{name: "too soon to say", run: troubled(submitted, dead, time.Minute), undecided: true},
		{name: "shorter notice", rules: judge.Rules{Notice: time.Minute}, run: troubled(submitted, dead, time.Minute), violation: "for 1m0s"},
		{name: "brief", run: troubled(submitted, unpullable, 5*time.Minute, recovers)},
		{name: "reported", run: troubled(submitted, unpullable, long, reports("{state: Submitted, note: cannot pull}"))},
		{name: "was never ready", run: troubled(`{conditions: [{type: Ready, status: "False"}]}`, unpullable, long)},
		{name: "omitted count", run: troubled("{phase: Starting}", unpullable, long, recovers, reports("{phase: Running, readyReplicas: 1}"))},
		{name: "owner is done", run: troubled("{phase: Succeeded}", dead, long)},
		{name: "replaced", run: troubled(submitted, dead, long, func(b *tracetest.Builder, widget *unstructured.Unstructured, _ *corev1.Pod) {
			createWorkers(b, widget, 1, 2)
		})},
		{name: "event", run: troubled(submitted, dead, long, func(b *tracetest.Builder, widget *unstructured.Unstructured, _ *corev1.Pod) {
			b.Put(theOperator, &corev1.Event{ObjectMeta: tracetest.Meta("e", nil), Type: corev1.EventTypeWarning, InvolvedObject: corev1.ObjectReference{UID: widget.GetUID()}})
		})},
		{name: "operator was cut off", run: troubled(submitted, unpullable, long, func(b *tracetest.Builder, _ *unstructured.Unstructured, _ *corev1.Pod) {
			b.Call(serviceCreate, injected500)
		}, recovers)},
	})
}
