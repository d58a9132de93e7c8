package faults

import (
	"github.com/squall/squall/faults/internal/refusal"
	"github.com/squall/squall/internal/aim"
	"github.com/squall/squall/internal/levers"
	"github.com/squall/squall/sim/trace"
)

var quotaConflict = kind{
	name: QuotaConflict, family: familyRequest,
	summary: "Creates get 409 Conflict on the namespace's ResourceQuota, and nothing is created.",
	takes:   selectsCalls + counted,
	check:   onlyVerbs("create", "write"),
	arm: func(in *injection) {
		in.intercept(chargesQuota, func(c *trace.Call) *levers.Interference { return in.refuse(c, refusal.QuotaConflict()) })
	},
	at: func(s aim.Site) (first, later []Fault) {
		if !s.Sends(chargesQuota) {
			return nil, nil
		}
		return nil, onceAndOutage(s, Fault{})
	},
}

func chargesQuota(c *trace.Call) bool { return creates(c) && c.Namespace != "" }

func creates(c *trace.Call) bool { return c.Verb == "create" && c.Subresource == "" }
