package invariants

import (
	"testing"

	appsv1 "k8s.io/api/apps/v1"

	"github.com/squall/squall/internal/testkit/tracetest"
	"github.com/squall/squall/sim/trace"
)

func TestStatusIsCurrent(t *testing.T) {
	rollout := func(newPodFirst bool, observed string) func(*tracetest.Builder) {
		return func(b *tracetest.Builder) {
			widget := applyWidget(b, "web")
			set := &appsv1.StatefulSet{ObjectMeta: tracetest.Meta("web", widget)}
			b.Put(theOperator, set)
			readyPod(b, "web-0", set)
			b.Put(trace.User, tracetest.Set(widget, "spec", "{size: 2}"))
			set.Generation, set.Spec.Template.Labels = 2, map[string]string{"size": "2"}
			b.Put(theOperator, set)
			if newPodFirst {
				readyPod(b, "web-1", set)
			}
			reportStatus(b, widget, `{conditions: [{type: Ready, status: "True", observedGeneration: `+observed+`}]}`)
		}
	}
	runTraceCases(t, "status-is-current", []traceCase{
		{name: "only old pods", run: rollout(false, "2"), warning: "ready at generation 2"},
		{name: "a new pod", run: rollout(true, "2")},
		{name: "speaks of the old generation", run: rollout(false, "1")},
	})
}
