package faults

import (
	"cmp"
	"slices"
	"time"

	"github.com/squall/squall/internal/levers"
	"github.com/squall/squall/sim/trace"
)

var crash = kind{
	name: Crash, family: familyProcess, weight: 9, once: true,
	summary: "An operator is killed, at some moment or just before or after a write, and starts again with no memory.",
	takes:   selectsCalls + counted + "before every down",
	check: func(f Fault) *FieldError {
		switch atRequest := namesRequests(f.Match); {
		case atRequest && f.Every != 0:
			return problem("every", "a crash at a request repeats by times, not by every")
		case !atRequest && f.Before:
			return problem("before", "match must select a request to crash before, such as verb: write")
		case !atRequest && f.Skip != 0:
			return problem("skip", "match must select the requests to let pass, such as verb: write")
		}
		return nil
	},
	arm: armCrash,
	aim: func(d *draw) (Fault, bool) {
		f, ok := d.operator(Crash)
		if e, found := d.call(d.operatorWrite); found && d.chance(85) {
			f = d.atCall(Crash, e, d.operatorWrite)
			f.Before = d.chance(35)
		}
		f.Down = d.seconds(0, 0, 5, 20)
		return f, ok
	},
}

func namesRequests(m trace.Match) bool {
	return m.Verb != "" || m.Resource != "" || m.Namespace != "" || m.Name != "" || len(m.Labels) > 0
}

func armCrash(in *injection) {
	down := cmp.Or(in.Down, time.Second)
	kill := func(process string, c *trace.Call, when string) bool {
		if in.healed || !slices.Contains(in.world.Running(trace.RoleOperator), process) {
			return false
		}
		in.fired(trace.Event{Process: process, Call: c}, "%s crashes%s and is down for %s", process, when, short(down))
		in.onHeal = append(in.onHeal, in.world.Revive)
		return in.world.Crash(process, down)
	}
	if !namesRequests(in.Match) {
		in.strikeProcess(func(process string) bool { return kill(process, nil, "") })
		return
	}
	in.Times = max(in.Times, 1)
	eligible := func(c *trace.Call) bool {
		return in.trace.Role(c.Process) == trace.RoleOperator && (in.Match.Verb != "" || c.Mutates())
	}
	in.intercept(eligible, func(c *trace.Call) *levers.Interference {
		if in.Before {
			return &levers.Interference{Fault: in.Kind, Drop: true, Before: func() { kill(c.Process, c, " just before "+c.String()) }}
		}
		return &levers.Interference{Fault: in.Kind, Drop: true, Commit: true, Served: func() { kill(c.Process, c, " just after "+c.String()) }}
	})
}

// CrashPoints returns a crash before and a crash after every write that an
// operator made while the workload of calm ran. Events and leases are left out.
// Each is for a run of its own.
func CrashPoints(calm *trace.Trace) []Fault {
	d := &draw{survey: newSurvey(calm)}
	var points []Fault
	for _, e := range d.requests {
		if d.operatorWrite(e.Call) && d.writeBy[e.Call.ID] != nil {
			after := d.atCall(Crash, e, d.operatorWrite)
			before := after
			before.Before = true
			points = append(points, before, after)
		}
	}
	return points
}
