package invariants

import (
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/squall/squall/internal/history/fields"
	"github.com/squall/squall/internal/samples"
	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/scenarios"
)

// freshStart applies the objects that a workload leaves, as it leaves them, to an empty
// cluster. It applies to a run with edits and no fault: one with faults is held to that.
var freshStart = &judge.Reference{Name: "fresh-start", Caption: "in a fresh cluster", OtherSteps: true, Derive: func(s scenarios.Scenario) (scenarios.Scenario, bool) {
	if s.Restore {
		return withoutRestoring(s)
	}
	if len(s.Faults) > 0 || !slices.ContainsFunc(s.Steps, func(step scenarios.Step) bool { return step.Edit != "" }) {
		return s, false
	}
	var order []string
	final := map[string]*unstructured.Unstructured{}
	for _, step := range s.Steps {
		switch {
		case step.Do != "":
			return s, false
		case step.Apply != "":
			if final[step.Apply] = manifestNamed(s, step.Apply); !slices.Contains(order, step.Apply) {
				order = append(order, step.Apply)
			}
		case step.Delete != "":
			delete(final, step.Delete)
		case final[step.Edit] != nil:
			edited, err := samples.Patched(final[step.Edit], step.Patch)
			if err != nil {
				return s, false
			}
			final[step.Edit] = edited
		}
	}
	fresh := scenarios.Scenario{Seed: s.Seed}
	for _, name := range order {
		if object := final[name]; object != nil {
			fresh.Manifests, fresh.Steps = append(fresh.Manifests, object), append(fresh.Steps, scenarios.Step{Apply: scenarios.NameOf(object)})
		}
	}
	return fresh, len(fresh.Steps) > 0
}}

// manifestNamed takes a step's name for an object, which may leave out the namespace.
func manifestNamed(s scenarios.Scenario, name string) (found *unstructured.Unstructured) {
	for _, object := range s.Manifests {
		if scenarios.NameOf(object) == name || found == nil && object.GetKind()+"/"+object.GetName() == name {
			found = object
		}
	}
	return found
}

func checkFreshStart(e *judge.Evidence) {
	if start := takeover(e.History()); start != nil {
		checkUpgrade(e, start)
		return
	}
	pairs := e.Survivors(freshStart)
	for _, pair := range pairs {
		edits := pair.Edits()
		if len(edits) == 0 || len(pair.References[0].Family()) == 0 {
			continue
		}
		e.Judged()
		d, traced := pair.FromFresh(pathIgnorer(e.Rules.IgnoreFields))
		if d == nil {
			continue
		}
		last := edits[len(edits)-1]
		story := append(edits, pair.Subject.Created(), d.Write)
		switch doubt := pair.Doubt(pairs); {
		case fields.StatusOf(pair.Subject.At(last.Seq)).Done() || fields.StatusOf(pair.Subject.Latest()).Done() || fields.StatusOf(pair.References[0].Subject.Latest()).Done():
			e.Abstain("an object runs to an end, and may be meant to keep the spec that it began with")
		case toldTheUser(e, pair.Subject, last, last):
			e.Abstain("an edit was not carried out, and the status or an event says so")
		case doubt != "" && !pair.Obstructed():
			e.Abstain(doubt)
		case !traced || !e.Await(e.Deadline()+pair.Needs()):
			e.Judge(traced, d.Cause, story, "after the edit, %s when it is created so", d.Text)
		}
	}
}
