package invariants

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/squall/squall/internal/history"
	"github.com/squall/squall/internal/history/fields"
	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/sim/trace"
)

// checkStatusIsCurrent only warns: Ready may be meant to say that the old pods still serve.
func checkStatusIsCurrent(e *judge.Evidence) {
	h := e.History()
	for _, subject := range h.Subjects {
		for _, write := range subject.Writes {
			if generation := write.Change.Object.GetGeneration(); generation > 1 && h.IsOperator(write.Process) && claimsReady(write.Change.Object) {
				e.Judged()
				judgeReadyClaim(e, subject, write)
			}
		}
	}
}

// claimsReady reports whether an object says that it is ready at its present generation.
func claimsReady(object trace.Object) bool {
	status, generation := fields.StatusOf(object), strconv.FormatInt(object.GetGeneration(), 10)
	for path, value := range status {
		observed := cmp.Or(status[strings.TrimSuffix(path, "status")+"observedGeneration"], status["status.observedGeneration"])
		if observed == generation && fields.Reached(path, value) && fields.ContainsAny(path+value, "ready") {
			return true
		}
	}
	return false
}

func judgeReadyClaim(e *judge.Evidence, subject *history.Object, claim *trace.Event) {
	h, generation := e.History(), claim.Change.Object.GetGeneration()
	edit := subject.Writes[slices.IndexFunc(subject.Writes, func(w *trace.Event) bool { return w.Change.Object.GetGeneration() == generation })]
	for _, child := range h.Family(subject) {
		if child.Group != "apps" || !h.IsOperator(child.Maker()) {
			continue
		}
		at := slices.IndexFunc(child.Writes, func(w *trace.Event) bool {
			current := subject.At(w.Seq)
			return w.Seq > edit.Seq && current != nil && current.GetGeneration() == generation && changesTemplate(w.Change)
		})
		if at < 0 {
			continue
		}
		rollout, old, current := child.Writes[at], 0, 0
		for _, pod := range h.Family(subject) {
			switch {
			case pod.Owner != child && (pod.Owner == nil || pod.Owner.Owner != child) || !history.Ready(pod.At(claim.Seq)):
			case pod.Created().Seq > rollout.Seq:
				current++
			default:
				old++
			}
		}
		if old > 0 && current == 0 {
			e.Warn(history.Origin(claim), []*trace.Event{edit, rollout, claim},
				"%s says that it is ready at generation %d, while no pod of the new template of %s is", subject.Ref, generation, child.Ref)
		}
	}
}

func changesTemplate(change *trace.Change) bool {
	template := func(object trace.Object) fields.Fields {
		spec := fields.Of(object, "spec")
		maps.DeleteFunc(spec, func(path, _ string) bool { return !strings.HasPrefix(path, "spec.template.") })
		return spec
	}
	return change.Previous != nil && change.Object.GetGeneration() > change.Previous.GetGeneration() && !maps.Equal(template(change.Object), template(change.Previous))
}
