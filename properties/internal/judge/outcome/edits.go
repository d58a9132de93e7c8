package outcome

import (
	"maps"
	"slices"
	"time"

	"github.com/squall/squall/internal/history"
	"github.com/squall/squall/sim/trace"
)

// InStep reports whether each edit found the same children in every run, and each
// spec stood for long enough to be seen. If not, an operator that reads part of the
// spec only once, or that never saw one version of it, has rightly built something else.
func (p Pair) InStep() bool {
	edits := p.Edits()
	if p.MayHaveMissedAnEdit() || slices.ContainsFunc(p.References, Side.MayHaveMissedAnEdit) || slices.ContainsFunc(edits, p.outran) {
		return false
	}
	for _, r := range p.References {
		if !slices.EqualFunc(edits, r.Edits(), func(here, there *trace.Event) bool {
			counts := p.census(here.Seq)
			return len(counts) > 0 && maps.Equal(counts, r.census(there.Seq))
		}) {
			return false
		}
	}
	return true
}

// provesLastSpec reports whether the operator did any work under the last spec. If not, that may be
// one that it pauses at or refuses, and whatever the subject has reached is from an earlier one.
func (s Side) provesLastSpec() bool {
	edits := s.Edits()
	return len(edits) == 0 || slices.ContainsFunc(s.Family(), func(o *history.Object) bool {
		return slices.ContainsFunc(o.Writes, func(write *trace.Event) bool {
			return write.Seq > edits[len(edits)-1].Seq && s.Run.IsOperator(write.Process)
		})
	})
}

// outran reports whether a pod that was at work at an edit finished while faults still kept the
// operator from acting on that edit. A job that is suspended too late has rightly completed.
func (s Side) outran(edit *trace.Event) bool {
	return slices.ContainsFunc(s.Family(), func(o *history.Object) bool {
		end := podEnd(o)
		return end != nil && o.Created().Seq < edit.Seq && edit.Seq < end.Seq && s.Run.keptFrom(edit, end)
	})
}

// keptFrom reports whether faults may have kept the operator from acting on a write until a later event.
func (r *Run) keptFrom(write, later *trace.Event) bool {
	// A retry may come as long after an outage as that had lasted.
	free := write.At + 2*r.LongestHoldUp()
	sightings := r.Sightings(r.ByUID(write.Change.UID))
	if first := slices.IndexFunc(sightings, func(seen history.Sighting) bool { return seen.Revision >= write.Change.Revision }); first >= 0 {
		free = max(free, sightings[first].At)
	}
	interrupted := slices.ContainsFunc(r.All(trace.Process), func(e *trace.Event) bool {
		return e.Seq < later.Seq && r.IsOperator(e.Process) && e.Name != trace.ProcessStarted
	})
	if interrupted {
		free += takeOver
	}
	return later.At < free+specActedOn
}

// takeOver is how long a restarted or a standby operator may wait for its lease.
const takeOver = 20 * time.Second

// MayHaveMissedAnEdit reports whether an edit was overwritten before the operator
// had surely acted on it.
func (s Side) MayHaveMissedAnEdit() bool {
	edits := s.Edits()
	for i, edit := range edits {
		next := slices.IndexFunc(edits[i+1:], func(later *trace.Event) bool { return later.Change.UID == edit.Change.UID })
		if next >= 0 && !s.Run.ActedOn(edit, edits[i+1+next]) {
			return true
		}
	}
	return false
}

// specActedOn is how long an operator must have had a spec, undisturbed, to have acted on it.
const specActedOn = 2 * time.Second

// ActedOn reports whether operators had the time to act on a write before a later event.
func (r *Run) ActedOn(write, later *trace.Event) bool {
	if later.At-write.At < specActedOn {
		return false
	}
	hindered := slices.ContainsFunc(r.All(trace.Fault), func(fault *trace.Event) bool { return fault.Seq < later.Seq && history.Invisible(fault) })
	if !hindered {
		return true
	}
	rested := slices.ContainsFunc(r.All(trace.Settled), func(rest *trace.Event) bool { return rest.Seq > write.Seq && rest.Seq < later.Seq })
	return rested && slices.ContainsFunc(r.Sightings(r.ByUID(write.Change.UID)), func(seen history.Sighting) bool {
		return seen.Revision >= write.Change.Revision && seen.At+specActedOn <= later.At
	})
}
