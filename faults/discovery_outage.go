package faults

import (
	"github.com/squall/squall/internal/aim"
	"github.com/squall/squall/internal/text/glob"
	"github.com/squall/squall/sim/trace"
)

var discoveryOutage = kind{
	name: DiscoveryOutage, family: familyRequest, atRestart: true,
	summary: "Discovery answers 503, so a process cannot learn of a kind that it has not used yet.",
	takes:   "match.process " + counted,
	arm: func(in *injection) {
		in.world.InterceptDiscovery(func(process string) bool {
			if !glob.Selects(in.Match.Process, process) || !in.take() {
				return false
			}
			in.fired(trace.Event{Process: process}, "discovery -> 503 for %s", process)
			return true
		})
	},
	at: func(s aim.Site) (first, later []Fault) {
		if s.Type != aim.Process {
			return nil, nil
		}
		return nil, list(Fault{Match: s.Match, For: shortOutage})
	},
}
