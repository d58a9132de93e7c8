package faults

import (
	"cmp"
	"slices"
	"time"

	"github.com/squall/squall/internal/aim"
	"github.com/squall/squall/internal/levers"
	"github.com/squall/squall/sim/trace"
)

var partition = kind{
	name: Partition, family: familyProcess, sticks: true,
	summary: "A process cannot reach the API server. A leader loses its lease if that lasts.",
	takes:   "match.process match.resource standby",
	check:   wholeObjects,
	arm:     armPartition,
	at: func(s aim.Site) (first, later []Fault) {
		if s.Type != aim.Process {
			return nil, nil
		}
		first, later = andStandby(s, Fault{For: time.Minute})
		if s.Leads {
			first = append(first, from(s.Moment, Fault{Match: trace.Match{Process: s.Match.Process, Resource: "leases"}, For: time.Minute}))
		}
		return first, later
	},
}

func armPartition(in *injection) {
	var isolated string
	cutOff := func(c *trace.Call) bool {
		return in.open && isolated != "" && c.Process == isolated && in.Match.Call(c)
	}
	in.world.Intercept(func(c *trace.Call) *levers.Interference {
		if cutOff(c) {
			return &levers.Interference{Fault: in.Kind, Drop: true}
		}
		return nil
	})
	in.strikeProcess(func(process string) bool {
		isolated = process
		in.fired(trace.Event{Process: process}, "%s cannot reach %s %s", process, cmp.Or(in.Match.Resource, "the API server"), in.lasting())
		for _, w := range slices.Clone(in.world.Watches()) {
			if cutOff(w.Call()) {
				w.Close()
			}
		}
		return true
	})
}
