package faults

import (
	"github.com/squall/squall/internal/aim"
	"github.com/squall/squall/internal/levers"
	"github.com/squall/squall/sim/trace"
)

var requestLost = kind{
	name: RequestLost, family: familyRequest,
	summary: "The connection breaks before the server sees the request.",
	takes:   selectsCalls + counted,
	arm: func(in *injection) {
		in.intercept(anyCall, func(c *trace.Call) *levers.Interference {
			in.firedAtCall(c, "lost on its way to the server")
			return &levers.Interference{Fault: in.Kind, Drop: true}
		})
	},
	at: func(s aim.Site) (first, later []Fault) {
		if s.Type != aim.Request {
			return nil, nil
		}
		return nil, onceAndOutage(s, Fault{})
	},
}
