package faults

import (
	"encoding/json"

	"github.com/squall/squall/internal/aim"
	"github.com/squall/squall/internal/history"
	"github.com/squall/squall/internal/levers"
	"github.com/squall/squall/sim/trace"
)

var conflict = kind{
	name: Conflict, family: familyRequest, once: true,
	summary: "An object changes just ahead of a write that carries its resourceVersion, which gets 409 Conflict.",
	takes:   selectsCalls + counted,
	check:   onlyVerbs("update", "patch", "write"),
	arm: func(in *injection) {
		// Each hit wakes the operator, so with no limit the fault itself would
		// drive a hot loop.
		in.Times = max(in.Times, 1)
		in.intercept(carriesVersion, func(c *trace.Call) *levers.Interference {
			// The object really changes. An operator may rightly drop a conflict and
			// wait for the watch event, which a made-up 409 would never bring.
			return &levers.Interference{Fault: in.Kind, Before: func() {
				if in.world.Get(c.Ref) != nil && in.annotate(history.OtherWriter, c.Ref, markTouch, "true") == nil {
					in.insist(func() error { return in.annotate(history.OtherWriter, c.Ref, markTouch, "") })
					in.firedAtCall(c, "409 Conflict")
				}
			}}
		})
	},
	at: func(s aim.Site) (first, later []Fault) {
		if !s.Sends(carriesVersion) {
			return nil, nil
		}
		return list(Fault{Match: s.Match, Times: 1}), list(Fault{Match: s.Match, Times: 6})
	},
}

// carriesVersion reports whether c is a write that can conflict. The server
// retries the others by itself.
func carriesVersion(c *trace.Call) bool {
	if !rewrites(c) {
		return false
	}
	body, err := c.JSON()
	if err != nil {
		return false
	}
	var object struct {
		Metadata struct{ ResourceVersion string }
	}
	return json.Unmarshal(body, &object) == nil && object.Metadata.ResourceVersion != ""
}

func rewrites(c *trace.Call) bool { return c.Verb == "update" || c.Verb == "patch" }
