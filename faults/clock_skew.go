package faults

import (
	"time"

	"github.com/squall/squall/internal/aim"
	"github.com/squall/squall/sim/trace"
)

var clockSkew = kind{
	name: ClockSkew, family: familyProcess, sticks: true,
	summary: "The clock that a process is handed runs ahead of the cluster's, or behind it.",
	takes:   "match.process offset standby",
	check: func(f Fault) *FieldError {
		if f.Offset == 0 {
			return problem("offset", "clock-skew needs one, such as 30s or -2m")
		}
		return nil
	},
	arm: func(in *injection) {
		in.strikeProcess(func(process string) bool {
			if !in.world.Skew(process, in.Offset) {
				return false
			}
			in.fired(trace.Event{Process: process}, "the clock of %s is off by %s %s", process, short(in.Offset), in.lasting())
			in.onClose = append(in.onClose, func() { in.world.Skew(process, 0) })
			return true
		})
	},
	at: func(s aim.Site) (first, later []Fault) {
		if s.Type != aim.Process {
			return nil, nil
		}
		return nil, list(Fault{Match: s.Match, Offset: 30 * time.Second, For: 2 * time.Minute}, Fault{Match: s.Match, Offset: -30 * time.Second, For: 2 * time.Minute})
	},
}
