package faults

import "github.com/squall/squall/sim/trace"

var clockSkew = kind{
	name: ClockSkew, family: familyProcess, weight: 1, sticks: true,
	summary: "The clock that a process is handed runs ahead of the cluster's, or behind it.",
	takes:   "match.process offset",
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
	aim: func(d *draw) (Fault, bool) {
		f, ok := d.operator(ClockSkew)
		f.Offset, f.For = d.seconds(-30, -2, 2, 30), d.seconds(30, 120)
		return f, ok
	},
}
