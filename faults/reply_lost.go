package faults

import (
	"cmp"
	"fmt"

	"github.com/squall/squall/faults/internal/refusal"
	"github.com/squall/squall/internal/aim"
	"github.com/squall/squall/internal/levers"
	"github.com/squall/squall/sim/trace"
)

var replyLost = kind{
	name: ReplyLost, family: familyRequest,
	summary: "The server carries out a write, and its sender gets a broken connection or a 5xx.",
	takes:   selectsCalls + counted + "code",
	check: func(f Fault) *FieldError {
		return cmp.Or(onlyVerbs("create", "update", "patch", "delete", "deletecollection", "write")(f), checkServerCode(f))
	},
	arm: func(in *injection) {
		in.intercept((*trace.Call).Mutates, func(c *trace.Call) *levers.Interference {
			if in.Code == 0 {
				in.firedAtCall(c, "reaches the server, but the reply is lost")
				return &levers.Interference{Fault: in.Kind, Commit: true, Drop: true}
			}
			in.firedAtCall(c, fmt.Sprintf("reaches the server, but the reply is %d", in.Code))
			return &levers.Interference{Fault: in.Kind, Commit: true, Status: refusal.ServerError(in.Code, 0)}
		})
	},
	at: func(s aim.Site) (first, later []Fault) {
		if !s.Sends((*trace.Call).Mutates) {
			return nil, nil
		}
		return list(once(s, Fault{Code: 504})), onceAndOutage(s, Fault{})
	},
}
