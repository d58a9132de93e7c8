package faults

import (
	"cmp"
	"time"

	"github.com/squall/squall/faults/internal/refusal"
	"github.com/squall/squall/internal/levers"
	"github.com/squall/squall/sim/trace"
)

var throttle = kind{
	name: Throttle, family: familyRequest, weight: 6,
	summary: "Requests get 429 Too Many Requests, with a hint of when to retry.",
	takes:   selectsCalls + counted + "retryAfter hint",
	arm: func(in *injection) {
		in.intercept(anyCall, func(c *trace.Call) *levers.Interference {
			return in.refuseWithHint(c, cmp.Or(in.RetryAfter, time.Second), refusal.TooManyRequests)
		})
	},
	aim: func(d *draw) (Fault, bool) {
		f, ok := d.request(Throttle, anyCall)
		f.RetryAfter, f.Hint = d.seconds(1, 2, 3, 5, 10, 30), oneOf(d, "", "", HintBody, HintBody, HintHeader)
		if f.Times > 0 && f.Hint != HintBody && d.chance(30) {
			f.Times = 12 // client-go absorbs ten by itself
		}
		return f, ok
	},
}
