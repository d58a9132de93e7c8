package faults

import (
	"github.com/squall/squall/faults/internal/refusal"
	"github.com/squall/squall/internal/aim"
	"github.com/squall/squall/internal/levers"
	"github.com/squall/squall/sim/trace"
)

var forbidden = kind{
	name: Forbidden, family: familyRequest,
	summary: "Requests get 403 Forbidden, as while a role binding is being replaced.",
	takes:   selectsCalls + counted,
	arm: func(in *injection) {
		in.intercept(toAPIServer, func(c *trace.Call) *levers.Interference { return in.refuse(c, refusal.Forbidden(c)) })
	},
	at: func(s aim.Site) (first, later []Fault) {
		if !s.Sends(toAPIServer) {
			return nil, nil
		}
		return nil, onceAndOutage(s, Fault{})
	},
}

func toAPIServer(c *trace.Call) bool { return c.Outside == nil }
