package faults

import (
	"cmp"
	"time"

	"github.com/squall/squall/internal/aim"
	"github.com/squall/squall/internal/levers"
	"github.com/squall/squall/sim/trace"
)

var latency = kind{
	name: Latency, family: familyRequest,
	summary: "Requests take long to reach the server.",
	takes:   selectsCalls + counted + "lag",
	arm: func(in *injection) {
		lag := cmp.Or(in.Lag, 2*time.Second)
		in.intercept(anyCall, func(c *trace.Call) *levers.Interference {
			in.firedAtCall(c, "held for "+short(lag))
			return &levers.Interference{Delay: lag}
		})
	},
	at: func(s aim.Site) (first, later []Fault) {
		if s.Type != aim.Request {
			return nil, nil
		}
		return nil, onceAndOutage(s, Fault{Lag: 5 * time.Second})
	},
}
