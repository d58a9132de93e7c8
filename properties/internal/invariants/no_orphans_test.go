package invariants

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/squall/squall/internal/testkit/tracetest"
	"github.com/squall/squall/sim/trace"
)

func TestNoOrphans(t *testing.T) {
	deleted := func(wait time.Duration, then func(*tracetest.Builder, *corev1.Pod)) func(*tracetest.Builder) {
		return func(b *tracetest.Builder) {
			widget, pod := applyWidget(b, "web"), tracetest.Pod("driver", nil, "app", "web")
			b.Put(theOperator, pod)
			b.Put(theOperator, &corev1.ServiceAccount{ObjectMeta: tracetest.Meta("shared", nil)})
			b.Delete(trace.User, widget)
			then(b, pod)
			healAndWait(b, wait)
		}
	}
	cleans := func(b *tracetest.Builder, pod *corev1.Pod) { b.Delete(theOperator, pod) }
	keeps := func(*tracetest.Builder, *corev1.Pod) {}
	tidy := against(deleted(time.Minute, cleans))
	scaledDown := func(wait time.Duration, removed ...int) func(*tracetest.Builder) {
		return servedWidget(0, "{}", wait, func(b *tracetest.Builder, widget *unstructured.Unstructured) {
			pods := createWorkers(b, widget, 0, 2)
			b.Put(trace.User, tracetest.Set(widget, "spec", "{size: 0}"))
			for _, i := range removed {
				b.Delete(theOperator, pods[i])
			}
		})
	}
	onCluster := func(phase string, run func(*tracetest.Builder)) func(*tracetest.Builder) {
		return func(b *tracetest.Builder) {
			cluster := tracetest.Custom("example.com/v1", "Cluster", "pool")
			b.Put(trace.User, cluster)
			b.Put(theOperator, tracetest.Set(cluster, "status", "{phase: "+phase+"}"))
			run(b)
		}
	}
	onSoundCluster := against(onCluster("Ready", scaledDown(time.Minute, 1)))
	runTraceCases(t, "no-orphans", []traceCase{
		{name: "missed cleanup", references: tidy, run: deleted(pastEveryDeadline, keeps), violation: "pods/driver outlived widgets/web"},
		{name: "reference as long as the run", references: against(deleted(pastEveryDeadline, cleans)), run: deleted(pastEveryDeadline, keeps), violation: "outlived"},
		{name: "may yet clean up", references: tidy, run: deleted(time.Minute, keeps), undecided: true},
		{name: "cleaned up", references: tidy, run: deleted(time.Minute, cleans)},
		{name: "kept without faults too", references: against(deleted(time.Minute, keeps)), run: deleted(time.Minute, keeps), warning: "outlived"},
		{name: "no reference", run: deleted(time.Minute, keeps), warning: "outlived"},
		{name: "taken over by a namesake", abstention: "were not the same", references: tidy, run: deleted(pastEveryDeadline, func(b *tracetest.Builder, _ *corev1.Pod) { applyWidget(b, "web") })},
		{name: "left after scaling down", references: against(scaledDown(time.Minute, 1)), run: scaledDown(pastEveryDeadline), violation: "pods/web-1 was left behind"},
		{name: "left beside a sound cluster", references: onSoundCluster, run: onCluster("Ready", scaledDown(pastEveryDeadline)), violation: "left behind"},
		{name: "held up by a failed cluster", abstention: "may depend", references: onSoundCluster, run: onCluster("Failed", scaledDown(pastEveryDeadline))},
		{name: "another was removed instead", references: against(scaledDown(time.Minute, 1)), run: scaledDown(pastEveryDeadline, 0)},
	})
}
