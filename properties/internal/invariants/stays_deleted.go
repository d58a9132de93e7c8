package invariants

import (
	"slices"

	"github.com/squall/squall/internal/history"
	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/sim/trace"
)

func checkStaysDeleted(e *judge.Evidence) {
	h := e.History()
	for _, deleted := range h.Subjects {
		if deleted.Gone == nil || !h.IsOutsider(deleted.Doomed.Process) {
			continue
		}
		e.Judged()
		namesakes := h.Namesakes(deleted.Ref)
		next := slices.Index(namesakes, deleted) + 1
		if next == len(namesakes) || !h.IsOperator(namesakes[next].Maker()) {
			continue
		}
		again := namesakes[next]
		// An operator may supply what a live object needs, such as a Secret that has gone.
		if again.Owner != nil && again.Owner != deleted && again.Owner.At(again.Created().Seq) != nil {
			continue
		}
		needed := referredTo(h, deleted) || history.Supporting(deleted.Ref) && slices.ContainsFunc(h.Subjects, isLive)
		undone := again.Doomed != nil && !h.IsOutsider(again.Doomed.Process)
		e.Judge(!needed && !undone, history.Origin(again.Created()), []*trace.Event{deleted.Doomed, deleted.Gone, lastFaultBefore(h, again.Created()), h.Sent(again.Created()), again.Created()},
			"%s created %s again, %s after the user deleted it", h.Who(again.Maker()), deleted.Ref, roughly(again.Created().At-deleted.Doomed.At))
	}
}
