package faults

import (
	"cmp"
	"slices"
	"time"

	"github.com/squall/squall/internal/aim"
	"github.com/squall/squall/internal/levers"
	"github.com/squall/squall/sim/trace"
)

var crash = kind{
	name: Crash, family: familyProcess, once: true,
	summary: "An operator is killed, at some moment or just before or after a write, and starts again with no memory.",
	takes:   selectsCalls + counted + "before every down standby",
	check: func(f Fault) *FieldError {
		switch atRequest := namesRequests(f.Match); {
		case atRequest && f.Every != 0:
			return problem("every", "a crash at a request repeats by times, not by every")
		case atRequest && f.Standby:
			return problem("standby", "a crash at a request hits whichever replica sends it")
		case !atRequest && f.Before:
			return problem("before", "match must select a request to crash before, such as verb: write")
		case !atRequest && f.Skip != 0:
			return problem("skip", "match must select the requests to let pass, such as verb: write")
		}
		return nil
	},
	arm: armCrash,
	at: func(s aim.Site) (first, later []Fault) {
		switch {
		case !s.ByOperator:
		case s.Sends((*trace.Call).Mutates):
			return list(Fault{Match: s.Match}), list(Fault{Match: s.Match, Before: true}, Fault{Match: s.Match, Down: longAbsence})
		case s.Type == aim.Event:
			return list(from(s.Moment, Fault{Match: trace.Match{Process: s.Match.Process}, Down: longAbsence})), nil
		case s.Type == aim.Process:
			return andStandby(s, Fault{})
		}
		return nil, nil
	},
}

func namesRequests(m trace.Match) bool {
	return m.Verb != "" || m.Function != "" || m.Sets != "" || m.Resource != "" || m.Namespace != "" || m.Name != "" || len(m.Labels) > 0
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
