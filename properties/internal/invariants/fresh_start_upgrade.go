package invariants

import (
	"slices"

	"github.com/squall/squall/internal/history"
	"github.com/squall/squall/internal/history/fields"
	"github.com/squall/squall/internal/snapshot"
	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/scenarios"
	"github.com/squall/squall/sim/trace"
)

// withoutRestoring applies what the user had made in a saved cluster to an empty one.
// It applies to a run that does nothing but restore.
func withoutRestoring(s scenarios.Scenario) (scenarios.Scenario, bool) {
	fresh := scenarios.Scenario{Seed: s.Seed, Manifests: snapshot.Asked(s.Manifests)}
	for _, object := range fresh.Manifests {
		fresh.Steps = append(fresh.Steps, scenarios.Step{Apply: scenarios.NameOf(object)})
	}
	return fresh, len(s.Faults) == 0 && len(s.Steps) == 0 && len(fresh.Steps) > 0
}

// takeover returns the step at which the operators met a saved cluster, or nil.
func takeover(h *history.History) *trace.Event {
	steps := h.All(trace.Step)
	if len(steps) > 0 && steps[0].Name == snapshot.Step {
		return steps[0]
	}
	return nil
}

func checkUpgrade(e *judge.Evidence, start *trace.Event) {
	h, pairs := e.History(), e.Survivors(freshStart)
	if len(e.Consult(freshStart)) == 0 {
		return
	}
	if len(pairs) == 0 {
		e.Abstain("no saved object has the spec that it gets when it is created anew")
	}
	for _, pair := range pairs {
		e.Judged()
		if fields.StatusOf(pair.Subject.At(start.Seq)).Done() {
			continue
		}
		if d, traced := pair.FromFresh(pathIgnorer(e.Rules.IgnoreFields)); d != nil && (!traced || !e.Await(e.Deadline()+pair.Needs())) {
			e.Judge(traced, "upgrade "+d.Cause, []*trace.Event{start, pair.Subject.Created(), d.Write}, "from the saved cluster, %s in a fresh one", d.Text)
		}
		family := pair.Family()
		if i := slices.IndexFunc(family, func(o *history.Object) bool {
			return o.Resource == "pods" && o.Active(start.Seq) && o.Doomed != nil && !history.Finished(o.At(o.Doomed.Seq))
		}); i >= 0 {
			e.Warn("upgrade restarts "+pair.Subject.Resource, []*trace.Event{start, h.Sent(family[i].Doomed), family[i].Doomed},
				"the upgrade alone restarted %s, which belongs to %s", family[i].Ref, pair.Subject.Ref)
		}
	}
}
