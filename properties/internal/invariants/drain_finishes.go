package invariants

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/squall/squall/internal/history"
	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/properties/internal/judge/outcome"
	"github.com/squall/squall/sim/trace"
)

const noRoomElsewhere = "the drained pods had nowhere to go"

func checkDrainFinishes(e *judge.Evidence) {
	h := e.History()
	for _, drain := range h.All(trace.Fault) {
		if drain.Name != "drain" {
			continue
		}
		e.Judged()
		drained := slices.ContainsFunc(h.All(trace.Fact), func(fact *trace.Event) bool {
			return fact.Name == "drained" && fact.Ref.Name == drain.Ref.Name && fact.Seq > drain.Seq
		})
		if drained || e.Await(e.Deadline()) {
			continue
		}
		if !roomElsewhere(h, drain.Ref.Name) {
			e.Abstain(noRoomElsewhere)
			continue
		}
		for _, refusal := range slices.Backward(h.All(trace.Fact)) {
			if refusal.Name == "eviction-refused" && refusal.Fields["node"] == drain.Ref.Name && refusal.Seq > drain.Seq && judgeRefusedEviction(e, drain, refusal) {
				break
			}
		}
	}
}

func roomElsewhere(h *history.History, drained string) bool {
	return slices.ContainsFunc(history.Existing[*corev1.Node](h, "nodes", h.End()), func(node *corev1.Node) bool {
		return node.Name != drained && !node.Spec.Unschedulable && slices.ContainsFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool {
			return c.Type == corev1.NodeReady && c.Status == corev1.ConditionTrue
		})
	})
}

// judgeRefusedEviction reports whether the pod is still there, and so has been judged.
func judgeRefusedEviction(e *judge.Evidence, drain, refusal *trace.Event) bool {
	h := e.History()
	pod := h.Named(refusal.Ref, refusal.Seq)
	if pod == nil || !pod.Active(h.End()) {
		return false
	}
	for _, o := range h.Objects {
		budget, ok := o.At(h.End()).(*policyv1.PodDisruptionBudget)
		if !ok || o.Namespace != pod.Namespace || !h.IsOperator(o.Maker()) {
			continue
		}
		selector, err := metav1.LabelSelectorAsSelector(budget.Spec.Selector)
		if err != nil || !selector.Matches(labels.Set(pod.Latest().GetLabels())) {
			continue
		}
		noRoom := slices.ContainsFunc(history.Existing[*corev1.Pod](h, "pods", h.End()), func(p *corev1.Pod) bool {
			return p.Namespace == pod.Namespace && selector.Matches(labels.Set(p.Labels)) && outcome.Unschedulable(p)
		})
		if noRoom {
			e.Abstain(noRoomElsewhere)
		} else {
			e.Violate(history.Origin(o.Created()), []*trace.Event{o.Created(), drain, refusal},
				"the drain of %s has hung for %s because the operator's %s never lets %s be evicted",
				drain.Ref.Name, roughly(h.Duration()-drain.At), o.Ref, pod.Ref)
		}
	}
	return true
}
