package invariants

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/squall/squall/faults"
	"github.com/squall/squall/internal/history"
	"github.com/squall/squall/internal/history/fields"
	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/properties/internal/judge/outcome"
	"github.com/squall/squall/scenarios"
	"github.com/squall/squall/sim/trace"
)

// alone keeps the last life of one object, and what there is of other kinds. The
// object is one that has a namesake before it or, failing that, a neighbour of its kind.
var alone = &judge.Reference{Name: "alone", Caption: "in a cluster of its own", Derive: func(s scenarios.Scenario) (scenarios.Scenario, bool) {
	recreated := slices.ContainsFunc(s.Faults, func(f faults.Fault) bool { return f.Kind == faults.Recreate })
	if slices.ContainsFunc(s.Faults, func(f faults.Fault) bool { return f.Visible() && f.Kind != faults.Recreate }) ||
		slices.ContainsFunc(s.Steps, func(step scenarios.Step) bool { return step.Do != "" }) {
		return s, false
	}
	name, born := lastBorn(s)
	kind, _, _ := strings.Cut(name, "/")
	var steps []scenarios.Step
	for i, step := range s.Steps {
		object := cmp.Or(step.Apply, step.Edit, step.Delete, step.Churn)
		if !strings.HasPrefix(object, kind+"/") || object == name && i >= born && step.Churn == "" {
			steps = append(steps, step)
		}
	}
	applies := name != "" && (len(steps) < len(s.Steps) || recreated)
	s.Steps, s.Faults = steps, nil
	return s, applies
}}

// lastBorn returns the last object that steps create and leave, and the place of that
// step. One that is created again comes before any other.
func lastBorn(s scenarios.Scenario) (name string, at int) {
	born, deleted := map[string]int{}, map[string]bool{}
	for i, step := range s.Steps {
		if _, live := born[step.Apply]; step.Apply != "" && !live {
			born[step.Apply] = i
		} else if step.Delete != "" {
			delete(born, step.Delete)
			deleted[step.Delete] = true
		}
	}
	for _, other := range slices.Sorted(maps.Keys(born)) {
		if name == "" || deleted[other] && !deleted[name] || deleted[other] == deleted[name] && born[other] > at {
			name, at = other, born[other]
		}
	}
	return name, at
}

func checkStandsAlone(e *judge.Evidence) {
	h := e.History()
	pairs := e.Survivors(alone)
	for _, pair := range pairs {
		if len(pair.References[0].Family()) == 0 {
			continue
		}
		e.Judged()
		d := pair.SharedChild()
		if d == nil && pair.Reborn() {
			d = cmp.Or(pair.SkippedWork(), pair.Unreached(h.End()))
		}
		if d == nil {
			continue
		}
		if doubt := cmp.Or(pair.Doubt(pairs), crowded(pair)); doubt != "" {
			e.Abstain(doubt)
		} else if !e.Await(e.Deadline() + pair.Needs()) {
			story := []*trace.Event{h.Namesakes(pair.Subject.Ref)[0].Doomed, pair.Subject.Created(), e.LastFault(), d.Write}
			e.Violate(d.Cause, story, "%s in a cluster of its own", d.Text)
		}
	}
}

// crowded is a doubt about an object that may be waiting for its turn, or that has said why it failed.
func crowded(pair outcome.Pair) string {
	if pair.Failed() {
		return "an object failed beside others, and its status says so"
	}
	waiting := len(pair.Family()) < len(pair.References[0].Family()) && !fields.StatusOf(pair.Subject.Latest()).Done()
	if waiting && pair.Reborn() && slices.ContainsFunc(pair.Run.Subjects, func(o *history.Object) bool {
		return o != pair.Subject && o.Resource == pair.Subject.Resource && o.Doomed == nil
	}) {
		return "an object may be waiting for another of its kind"
	}
	return ""
}

// soundPairs leaves out a namesake that inherits something from its predecessor even
// without faults. That is a bug of its own, and makes the reference no yardstick.
func soundPairs(e *judge.Evidence) []outcome.Pair {
	return slices.DeleteFunc(slices.Clone(e.Pairs()), func(pair outcome.Pair) bool {
		unsound := pair.Reborn() && slices.ContainsFunc(pair.References, func(reference outcome.Side) bool {
			lone, _ := outcome.Survivors(reference.Run, e.Consult(alone), e.Reader())
			return slices.ContainsFunc(lone, func(p outcome.Pair) bool { return p.Subject == reference.Subject && p.SkippedWork() != nil })
		})
		if unsound {
			e.Abstain("in the reference, a namesake inherited its predecessor's work")
		}
		return unsound
	})
}
