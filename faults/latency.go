package faults

import (
	"cmp"
	"time"

	"github.com/squall/squall/internal/levers"
	"github.com/squall/squall/sim/trace"
)

var latency = kind{
	name: Latency, family: familyRequest, weight: 2,
	summary: "Requests take long to reach the server.",
	takes:   selectsCalls + counted + "lag",
	arm: func(in *injection) {
		lag := cmp.Or(in.Lag, 2*time.Second)
		in.intercept(anyCall, func(c *trace.Call) *levers.Interference {
			in.firedAtCall(c, "held for "+short(lag))
			return &levers.Interference{Delay: lag}
		})
	},
	aim: func(d *draw) (Fault, bool) {
		f, ok := d.request(Latency, anyCall)
		f.Lag = d.seconds(1, 2, 5, 20)
		return f, ok
	},
}
