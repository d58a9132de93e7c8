package faults

import (
	"cmp"
	"slices"

	"github.com/squall/squall/internal/levers"
	"github.com/squall/squall/sim/trace"
)

var partition = kind{
	name: Partition, family: familyProcess, weight: 2, sticks: true,
	summary: "A process cannot reach the API server. A leader loses its lease if that lasts.",
	takes:   "match.process match.resource",
	check:   wholeObjects,
	arm:     armPartition,
	aim: func(d *draw) (Fault, bool) {
		f, ok := d.operator(Partition)
		f.For = d.seconds(5, 30, 60, 120)
		return f, ok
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
