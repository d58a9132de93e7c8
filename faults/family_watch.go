package faults

import (
	"slices"
	"time"

	"github.com/squall/squall/internal/glob"
	"github.com/squall/squall/internal/levers"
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

// watchCut aims a fault at a watch while it is open.
func (d *draw) watchCut(kind string) (Fault, bool) {
	if len(d.watches) == 0 {
		return Fault{}, false
	}
	// Each process gets its turn: an operator's many informers would crowd out
	// the one hand-written watch of a client.
	w := oneOf(d, oneOf(d, d.watches...)...)
	f := d.during(w.from, w.to).fault(kind, d.watchMatch(w.call))
	if d.chance(30) {
		f.Match.Resource = ""
	}
	switch {
	case d.chance(30):
		f.Down = d.seconds(1, 5, 20)
	case d.chance(20):
		f.Every, f.For = d.seconds(5, 20), d.seconds(30, 60)
	}
	return f, true
}

// lateEvents aims a fault at the watch event e, and those that follow it.
func (d *draw) lateEvents(kind string, e *trace.Event) Fault {
	f := d.before(d.calm.WriteOf(e.Change.Version)).fault(kind, d.watchMatch(e.Call))
	f.Lag, f.For = oneOf(d, 300*time.Millisecond, 2*time.Second, 5*time.Second, 5*time.Second, 20*time.Second), d.seconds(5, 10, 30)
	return f
}

func (d *draw) watchMatch(c *trace.Call) trace.Match {
	return trace.Match{Process: d.replicas(c.Process), Resource: c.Resource}
}
