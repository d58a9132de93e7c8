package invariants

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/squall/squall/internal/testkit/tracetest"
	"github.com/squall/squall/sim/trace"
)

func TestDrainFinishes(t *testing.T) {
	drain := func(budgetMaker string, spareNode bool, wait time.Duration, then ...func(*tracetest.Builder)) func(*tracetest.Builder) {
		return func(b *tracetest.Builder) {
			node := trace.Ref{Resource: "nodes", Name: "node-1"}
			b.Put("kubelet", &corev1.Node{
				ObjectMeta: metav1.ObjectMeta{Name: "node-2"},
				Spec:       corev1.NodeSpec{Unschedulable: !spareNode},
				Status:     corev1.NodeStatus{Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}}},
			})
			pod := createWorkers(b, applyWidget(b, "web"), 0, 1)[0]
			b.Put(budgetMaker, &policyv1.PodDisruptionBudget{
				ObjectMeta: tracetest.Meta("web", nil),
				Spec:       policyv1.PodDisruptionBudgetSpec{Selector: &metav1.LabelSelector{MatchLabels: map[string]string{"role": "worker"}}},
			})
			b.Fault("node", "drain", node)
			b.Fact("drainer", "eviction-refused", tracetest.RefOf(pod), "node", node.Name)
			for _, step := range then {
				step(b)
			}
			healAndWait(b, wait)
		}
	}
	runTraceCases(t, "drain-finishes", []traceCase{
		{name: "budget allows nothing", run: drain(theOperator, true, pastEveryDeadline), violation: "poddisruptionbudgets/web never lets pods/web-0 be evicted"},
		{name: "before the deadline", run: drain(theOperator, true, time.Minute), undecided: true},
		{name: "the user's budget", run: drain(trace.User, true, pastEveryDeadline)},
		{name: "no other node", abstention: "nowhere to go", run: drain(theOperator, false, pastEveryDeadline)},
		{name: "finished", run: drain(theOperator, true, pastEveryDeadline, func(b *tracetest.Builder) { b.Fact("drainer", "drained", trace.Ref{Resource: "nodes", Name: "node-1"}) })},
		{name: "replacement does not fit", abstention: "nowhere to go", run: drain(theOperator, true, pastEveryDeadline, func(b *tracetest.Builder) {
			pod := tracetest.Pod("web-1", nil, "role", "worker")
			pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodScheduled, Status: corev1.ConditionFalse, Reason: corev1.PodReasonUnschedulable}}
			b.Put("scheduler", pod)
		})},
	})
}
