package faults

import (
	"slices"

	"k8s.io/apimachinery/pkg/watch"

	"github.com/squall/squall/sim/trace"
)

// lasting aims a plot only at what is there to be judged when the run ends: the pods
// that stay, and the work that follows the user's last write to an object that stays.
// Harm done anywhere else is mostly repaired or deleted by a later step.
func lasting(plot func(*draw) []Fault) func(*draw) []Fault {
	return following(func(*trace.Event) bool { return true }, plot)
}

// afterEdit is lasting, for the work that answers an edit.
func afterEdit(plot func(*draw) []Fault) func(*draw) []Fault {
	return following(func(last *trace.Event) bool { return last.Change.Type == watch.Modified }, plot)
}

func following(eligible func(last *trace.Event) bool, plot func(*draw) []Fault) func(*draw) []Fault {
	return func(d *draw) []Fault {
		lasts := func(e *trace.Event) bool {
			last := d.lastWord(e)
			return last != nil && !doomedBy(last) && eligible(last)
		}
		part := *d.survey
		part.alike = narrowed(d.alike, lasts)
		part.deliveries = slices.DeleteFunc(slices.Clone(d.deliveries), func(e *trace.Event) bool { return !lasts(e) })
		part.roles = narrowed(d.roles, func(p *podLife) bool { return !p.deleted })
		return plot(d.within(&part))
	}
}

// lastWord returns the user's last write to the object for which a request or a
// delivery happened, or nil if there is no such object or that write came later.
func (s *survey) lastWord(e *trace.Event) *trace.Event {
	if e.Type == trace.Delivery {
		e = s.calm.WriteOf(e.Change.Version)
	}
	last := s.owner(e)
	if last == nil {
		return nil
	}
	for _, write := range s.userWrites {
		if write.Change.Ref == last.Change.Ref {
			last = write
		}
	}
	if last.Seq > e.Seq {
		return nil
	}
	return last
}

func doomedBy(write *trace.Event) bool {
	return write.Change.Type == watch.Deleted || terminating(write.Change.Object)
}
