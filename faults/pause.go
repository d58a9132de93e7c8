package faults

import "github.com/squall/squall/sim/trace"

var pause = kind{
	name: Pause, family: familyProcess, weight: 2, sticks: true,
	summary: "Nothing reaches or leaves a process for a while, and then all of it does.",
	takes:   "match.process",
	arm: func(in *injection) {
		in.strikeProcess(func(process string) bool {
			in.fired(trace.Event{Process: process}, "%s is paused %s", process, in.lasting())
			in.world.Pause(process, true)
			in.onClose = append(in.onClose, func() { in.world.Pause(process, false) })
			return true
		})
	},
	aim: func(d *draw) (Fault, bool) {
		f, ok := d.operator(Pause)
		f.For = d.seconds(2, 8, 30, 60)
		return f, ok
	},
}
