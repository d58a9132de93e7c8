package faults

import (
	"cmp"
	"time"

	"github.com/squall/squall/faults/internal/refusal"
	"github.com/squall/squall/internal/aim"
	"github.com/squall/squall/internal/levers"
	"github.com/squall/squall/sim/trace"
)

var throttle = kind{
	name: Throttle, family: familyRequest,
	summary: "Requests get 429 Too Many Requests, with a hint of when to retry.",
	takes:   selectsCalls + counted + "retryAfter hint",
	arm: func(in *injection) {
		in.intercept(anyCall, func(c *trace.Call) *levers.Interference {
			return in.refuseWithHint(c, cmp.Or(in.RetryAfter, time.Second), refusal.TooManyRequests)
		})
	},
	at: func(s aim.Site) (first, later []Fault) {
		if s.Type != aim.Request {
			return nil, nil
		}
		// client-go absorbs ten by itself, so only the eleventh reaches the caller. The server's
		// fairness filter sends the header alone.
		storm := Fault{Match: s.Match, RetryAfter: 2 * time.Second, Hint: HintHeader, Times: 12}
		if s.Call.Mutates() {
			return list(storm), onceAndOutage(s, Fault{})
		}
		return nil, append(onceAndOutage(s, Fault{}), storm)
	},
}
