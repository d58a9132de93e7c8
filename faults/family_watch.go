package faults

import (
	"slices"
	"time"

	"github.com/squall/squall/internal/aim"
	"github.com/squall/squall/internal/levers"
	"github.com/squall/squall/internal/text/glob"
	"github.com/squall/squall/sim/trace"
)

const selectsWatches = "match.process match.resource match.namespace match.name "

// cutWatches ends the selected watches at each strike. With a time Down, it
// then keeps their processes from listing or watching the same again, and
// calls reopened when that is over.
func (in *injection) cutWatches(end func(levers.Watch), reopened func()) {
	type stream struct {
		process string
		trace.Ref
	}
	gaps := map[stream]int{}
	in.world.Intercept(func(c *trace.Call) *levers.Interference {
		if (c.Verb == "list" || c.Verb == "watch") && gaps[stream{c.Process, c.Ref}] > 0 {
			in.firedAtCall(c, "connection lost")
			return &levers.Interference{Fault: in.Kind, Drop: true}
		}
		return nil
	})
	opened := func(e *trace.Event) bool { return e.Type == trace.Response && e.Call.Verb == "watch" }
	in.strike(in.Every, opened, func() bool {
		before := in.hits
		for _, w := range slices.Clone(in.world.Watches()) {
			if !in.Match.Call(w.Call()) || !in.take() {
				continue
			}
			end(w)
			if cut := (stream{w.Call().Process, w.Call().Ref}); in.Down > 0 {
				gaps[cut]++
				in.undoAfter(in.Down, func() { gaps[cut]--; reopened() })
			}
		}
		return in.hits > before
	})
}

// delayEvents holds each selected watch event for as long as lateness says. It
// records one hit for each watch, so that a long lag does not flood the story.
func (in *injection) delayEvents(outcome string, lateness func(*trace.Call) time.Duration) {
	hit := map[int]bool{}
	in.world.DelayDeliveries(func(c *trace.Call, v trace.Version) time.Duration {
		// A bookmark names no object.
		if !in.live() || v.Name == "" || !glob.Selects(in.Match.Process, c.Process) {
			return 0
		}
		if o := in.trace.Object(v); o == nil || !in.Match.Object(v.Ref, o.GetLabels()) || !in.take() {
			return 0
		}
		if !hit[c.ID] {
			hit[c.ID] = true
			in.firedAtCall(c, outcome)
		}
		return lateness(c)
	})
	in.onHeal = append(in.onHeal, func() {
		if len(hit) > 0 {
			in.world.FlushDeliveries()
		}
	})
}

// cutting ends an open watch, or cuts one off for a while just as a write is on its way.
func cutting(s aim.Site) (first, later []Fault) {
	switch {
	case s.Type == aim.Watch && s.Call.Verb == "watch":
		return list(from(s.Moment, Fault{Match: s.Match})), nil
	case s.Watch != nil:
		return list(from(s.Moment, Fault{Match: *s.Watch, Down: longAbsence})), nil
	}
	return nil, nil
}
