package faults

import (
	"time"

	"github.com/squall/squall/internal/aim"
	"github.com/squall/squall/internal/history"
	"github.com/squall/squall/internal/levers"
	"github.com/squall/squall/sim/trace"
)

// compactionInterval is the real server's. It keeps that much history, so no younger token expires.
const compactionInterval = 5 * time.Minute

var listExpiry = kind{
	name: ListExpiry, family: familyWatch, leastLag: compactionInterval,
	summary: "History is compacted between two pages of a list, so its continue token gets 410.",
	takes:   selectsWatches + counted + "lag",
	check:   wholeObjects,
	arm: func(in *injection) {
		in.intercept(continues, func(c *trace.Call) *levers.Interference {
			in.firedAtCall(c, "410, its continue token has expired")
			return &levers.Interference{Fault: in.Kind, Delay: in.Lag, Before: in.world.Compact}
		})
	},
	at: func(s aim.Site) (first, later []Fault) {
		if !s.Sends(continues) {
			return nil, nil
		}
		return list(Fault{Match: trace.Match{Process: s.Match.Process, Resource: s.Match.Resource}, Times: 1, Lag: compactionInterval}), nil
	},
}

func continues(c *trace.Call) bool { return c.Verb == "list" && history.Param(c, "continue") != "" }
