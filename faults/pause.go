package faults

import (
	"github.com/squall/squall/internal/aim"
	"github.com/squall/squall/sim/trace"
)

var pause = kind{
	name: Pause, family: familyProcess, sticks: true,
	summary: "Nothing reaches or leaves a process for a while, and then all of it does.",
	takes:   "match.process standby",
	arm: func(in *injection) {
		in.strikeProcess(func(process string) bool {
			in.fired(trace.Event{Process: process}, "%s is paused %s", process, in.lasting())
			in.world.Pause(process, true)
			in.onClose = append(in.onClose, func() { in.world.Pause(process, false) })
			return true
		})
	},
	at: func(s aim.Site) (first, later []Fault) {
		if s.Type != aim.Process {
			return nil, nil
		}
		return andStandby(s, Fault{For: longAbsence})
	},
}
