package invariants

import (
	"slices"

	"github.com/squall/squall/internal/history"
	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/properties/internal/judge/outcome"
	"github.com/squall/squall/sim/trace"
)

// judgeLostEdit finds an edit of an object at rest that every reference answers with a new pod
// or Job, and this run with none. The end state does not show it once that work has finished.
func judgeLostEdit(e *judge.Evidence, pair outcome.Pair) {
	edit := lastEditAtRest(pair.Side)
	if edit == nil || pair.Subject.Doomed != nil || pair.MayHaveMissedAnEdit() || workSince(pair.Side, edit) != nil {
		return
	}
	var work *history.Object
	for _, reference := range pair.References {
		there := lastEditAtRest(reference)
		if there == nil {
			return
		}
		if work = workSince(reference, there); work == nil || work.Created().At-there.At > invisibleDelay {
			return // A later one may be a timer's.
		}
	}
	if !e.Await(e.Deadline() + pair.Needs()) {
		e.Violate(pair.Subject.Resource+" edit lost", append(partingOf(pair), pair.Subject.Created(), e.LastFault()),
			"%s got no new %s after it was edited, as it does without the faults", pair.Subject.Ref, work.Resource)
	}
}

// lastEditAtRest returns the user's last edit, if it was of the subject and its children had long been left alone.
func lastEditAtRest(side outcome.Side) *trace.Event {
	edits := side.Edits()
	if len(edits) == 0 || edits[len(edits)-1].Change.UID != side.Subject.UID {
		return nil
	}
	edit := edits[len(edits)-1]
	busy := slices.ContainsFunc(append(slices.Clone(side.Family()), side.Subject), func(o *history.Object) bool {
		return slices.ContainsFunc(o.Writes, func(write *trace.Event) bool { return write.Seq < edit.Seq && edit.At-write.At < invisibleDelay })
	})
	if busy {
		return nil
	}
	return edit
}

// workSince returns the first pod or Job that an operator made for the subject after an event.
func workSince(side outcome.Side, since *trace.Event) *history.Object {
	for _, o := range side.Family() {
		if (o.Resource == "pods" || o.Resource == "jobs") && side.Run.IsOperator(o.Maker()) && o.Created().Seq > since.Seq {
			return o
		}
	}
	return nil
}
