package invariants

import (
	"slices"

	"github.com/squall/squall/faults"
	"github.com/squall/squall/internal/history"
	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/properties/internal/judge/outcome"
	"github.com/squall/squall/scenarios"
	"github.com/squall/squall/sim/trace"
)

var withoutSidecars = &judge.Reference{Name: "without-sidecars", Caption: "without sidecars", Derive: func(s scenarios.Scenario) (scenarios.Scenario, bool) {
	return judge.Dropping(s, func(f faults.Fault) bool { return f.Kind == faults.Sidecar })
}}

// A race may cost a pod or two more than in the reference.
const sparePodDeletions = 2

func checkToleratesSidecars(e *judge.Evidence) {
	h := e.History()
	at := slices.IndexFunc(h.All(trace.Fault), func(fault *trace.Event) bool { return fault.Name == faults.Sidecar })
	if at < 0 {
		return
	}
	injected := h.All(trace.Fault)[at]
	e.Judged()
	for _, write := range h.All(trace.Write) {
		before, after := history.SidecarOf(write.Change.Previous), history.SidecarOf(write.Change.Object)
		if before != nil && after != nil && before.Image != after.Image && h.IsOperator(write.Process) {
			e.Violate(history.Origin(write), []*trace.Event{injected, write},
				"%s took the sidecar of %s for its own container, and gave it the image %s", h.Who(write.Process), write.Change.Ref, after.Image)
			return
		}
	}
	pairs := e.Survivors(withoutSidecars)
	for _, pair := range pairs {
		if pair.PodsDisrupted() {
			e.Abstain("pod or node faults may have changed the outcome")
		} else if !judgeFight(e, pair, injected) {
			judgeStall(e, pair, pairs, injected)
		}
	}
}

// judgeFight finds an operator that replaces pods to be rid of the sidecar.
func judgeFight(e *judge.Evidence, pair outcome.Pair, injected *trace.Event) bool {
	deleted, most := podsDeleted(pair.Side), 0
	for _, reference := range pair.References {
		most = max(most, len(podsDeleted(reference)))
	}
	deleted = slices.DeleteFunc(deleted, func(pod *history.Object) bool { return history.SidecarOf(pod.Latest()) == nil })
	if len(deleted) <= 2*most+sparePodDeletions {
		return false
	}
	first := deleted[0].Doomed
	e.Violate(history.Origin(first), []*trace.Event{injected, first, deleted[1].Created(), deleted[1].Doomed},
		"%s deleted %d pods of %s that had a sidecar, against %d without sidecars", e.History().Who(first.Process), len(deleted), pair.Subject.Ref, most)
	return true
}

func podsDeleted(side outcome.Side) []*history.Object {
	return slices.DeleteFunc(slices.Clone(side.Family()), func(o *history.Object) bool {
		return o.Resource != "pods" || o.Doomed == nil || !side.Run.IsOperator(o.Doomed.Process)
	})
}

// judgeStall finds a subject that does not get as far as it does without sidecars.
func judgeStall(e *judge.Evidence, pair outcome.Pair, all []outcome.Pair, injected *trace.Event) {
	h := e.History()
	switch d, doubt := pair.Shortfall(all); {
	case doubt != "":
		e.Abstain(doubt)
	case d == nil:
	case slices.ContainsFunc(h.All(trace.Fault), history.Invisible):
		e.Abstain("other faults may have changed the outcome")
	case !e.Await(e.Deadline() + pair.Needs()):
		e.Violate(d.Cause, []*trace.Event{pair.Subject.Created(), injected, d.Write}, "%s without sidecars", d.Text)
	}
}
