package invariants

import (
	"slices"

	"k8s.io/apimachinery/pkg/watch"

	"github.com/squall/squall/internal/history"
	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/sim/trace"
)

// listedView is a process's whole view of a resource being set to one revision.
type listedView struct {
	*trace.Event
	revision int64
}

func checkNoStaleDelete(e *judge.Evidence) {
	h := e.History()
	var views []listedView
	for _, o := range h.Objects {
		deletion := o.Doomed
		if deletion == nil || deletion.Call == nil || !h.IsOperator(deletion.Process) || history.Bookkeeping(o.Ref) {
			continue
		}
		e.Judged()
		if views == nil {
			views = outdatedViews(h)
		}
		if len(views) == 0 {
			continue
		}
		for _, owner := range slices.Compact([]*history.Object{h.Subject(o), o.Owner}) {
			if owner != nil {
				judgeDeletion(e, views, o, owner)
			}
		}
	}
}

// outdatedViews returns the lists, streamed ones too, that were older than the store.
// It is never nil.
func outdatedViews(h *history.History) []listedView {
	views := []listedView{}
	newest := map[trace.Ref]int64{}
	streamed := map[*trace.Call]bool{}
	add := func(event *trace.Event, revision int64) {
		if revision != 0 && revision < newest[history.Collection(event.Call.Ref)] {
			views = append(views, listedView{event, revision})
		}
	}
	for _, event := range h.Events {
		switch {
		case event.Type == trace.Write:
			newest[history.Collection(event.Change.Ref)] = event.Change.Revision
		case event.Type == trace.Response && event.Call.Verb == "list":
			add(event, event.Reply.Revision)
		case event.Type == trace.Delivery && event.Change.Type == watch.Bookmark && !streamed[event.Call]:
			streamed[event.Call] = true
			if history.Param(event.Call, "sendInitialEvents") == "true" {
				add(event, event.Change.Revision)
			}
		}
	}
	return views
}

// judgeDeletion asks whether the operator had been taken back to a time before the
// victim existed, when the owner was absent, a namesake or of an older spec.
func judgeDeletion(e *judge.Evidence, views []listedView, victim, owner *history.Object) {
	h := e.History()
	sent := h.Sent(victim.Doomed)
	life := h.LifeOf(sent)
	for _, view := range slices.Backward(views) {
		if view.Seq > sent.Seq || h.LifeOf(view.Event) != life || history.Collection(view.Call.Ref) != history.Collection(owner.Ref) {
			continue
		}
		seen, known := ownerKnowledge(h, owner, view, sent)
		if seen == nil || victim.Created().Change.Revision < known || sameIntent(h, owner, known, seen.Revision) {
			continue
		}
		// Only a read from the server before each delete rules this out, which is worth it for what runs or holds data.
		harmless := owner.Created().Change.Revision <= known && !history.HoldsData(victim) && victim.Resource != "pods" && victim.Group != "apps" && victim.Group != "batch" &&
			h.Named(victim.Ref, h.End()) != victim
		e.Judge(!harmless, history.Origin(victim.Doomed), []*trace.Event{victim.Created(), seen.Event, lastFaultBefore(h, view.Event), view.Event, sent, victim.Doomed},
			"%s deleted %s on a view of %s older than one it had already seen", h.Who(sent.Process), victim.Ref, owner.Ref)
		return
	}
}

// ownerKnowledge returns the newest state of the owner that the operator saw before
// the view, if that is newer than known: all that this life has been shown since.
func ownerKnowledge(h *history.History, owner *history.Object, view listedView, sent *trace.Event) (seen *history.Sighting, known int64) {
	known = view.revision
	for _, sighting := range h.Sightings(owner) {
		switch {
		case sighting.Seq >= sent.Seq || h.Group(sighting.Process) != h.Group(sent.Process):
		case sighting.Seq >= view.Seq:
			if sighting.Process == sent.Process {
				known = max(known, sighting.Revision)
			}
		case seen == nil || sighting.Revision > seen.Revision:
			seen = &sighting
		}
	}
	if seen == nil || seen.Revision <= known {
		return nil, known
	}
	return seen, known
}

// sameIntent reports whether the owner existed with one spec at both revisions.
func sameIntent(h *history.History, owner *history.Object, older, newer int64) bool {
	var then trace.Object
	for _, write := range owner.Writes {
		if write.Change.Revision <= older {
			then = write.Change.Object
		}
	}
	now := h.Object(trace.Version{Revision: newer})
	// An owner that has been deleted since wants its children gone on either view.
	return now == nil || now.GetDeletionTimestamp() != nil || h.WriteOf(trace.Version{Revision: newer}) == owner.Gone ||
		then != nil && then.GetGeneration() == now.GetGeneration()
}
