package invariants

import (
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/squall/squall/faults"
	"github.com/squall/squall/internal/history"
	"github.com/squall/squall/internal/testkit/tracetest"
)

func TestToleratesSidecars(t *testing.T) {
	const none = -1
	run := func(injected bool, replaced, retagged int, phase string, wait time.Duration) func(*tracetest.Builder) {
		return func(b *tracetest.Builder) {
			widget := applyWidget(b, "web")
			for i := 0; i <= replaced; i++ {
				pod := tracetest.Pod("web-0", widget)
				pod.Spec.Containers = []corev1.Container{{Name: "main", Image: "web:1"}}
				if injected {
					pod.Spec.Containers = slices.Insert(pod.Spec.Containers, 0, corev1.Container{Name: history.Sidecar, Image: "proxy"})
					b.Fault("user", faults.Sidecar, tracetest.RefOf(pod))
				}
				b.Put(theOperator, pod)
				if i < replaced {
					b.Delete(theOperator, pod)
				} else if retagged != none {
					pod.Spec.Containers[retagged].Image = "web:2"
					b.Put(theOperator, pod)
				}
			}
			reportStatus(b, widget, "{phase: "+phase+"}")
			healAndWait(b, wait)
		}
	}
	cases := []traceCase{
		{name: "left alone", run: run(true, 0, none, "Ready", time.Minute)},
		{name: "own image changed", run: run(true, 0, 1, "Ready", time.Minute)},
		{name: "first image changed", run: run(true, 0, 0, "Ready", time.Minute), violation: "took the sidecar of pods/web-0"},
		{name: "one pod replaced", run: run(true, 1, none, "Ready", time.Minute)},
		{name: "pod after pod replaced", run: run(true, 5, none, "Ready", time.Minute), violation: "deleted 5 pods"},
		{name: "not ready yet", run: run(true, 0, none, "Pending", time.Minute), undecided: true},
		{name: "never ready", run: run(true, 0, none, "Pending", pastEveryDeadline), violation: "without sidecars"},
	}
	for i := range cases {
		cases[i].recipe, cases[i].references = withoutSidecars, against(run(false, 0, none, "Ready", time.Minute))
	}
	runTraceCases(t, "tolerates-sidecars", cases)
}
