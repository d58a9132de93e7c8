package faults

import (
	"net/url"

	"github.com/squall/squall/internal/levers"
	"github.com/squall/squall/sim/trace"
)

var listExpiry = kind{
	name: ListExpiry, family: familyWatch, weight: 4,
	summary: "History is compacted between two pages of a list, so its continue token gets 410.",
	takes:   selectsWatches + counted + "lag",
	check:   wholeObjects,
	arm: func(in *injection) {
		in.intercept(continues, func(c *trace.Call) *levers.Interference {
			in.firedAtCall(c, "410, its continue token has expired")
			return &levers.Interference{Fault: in.Kind, Delay: in.Lag, Before: in.world.Compact}
		})
	},
	aim: func(d *draw) (Fault, bool) {
		e, ok := d.call(continues)
		if !ok {
			return Fault{}, false
		}
		return d.expiringPages(d.before(e), e.Call), true
	},
}

func (d *draw) expiringPages(start moment, page *trace.Call) Fault {
	f := start.fault(ListExpiry, d.watchMatch(page))
	f.For = d.seconds(30, 300, 600)
	return f
}

func continues(c *trace.Call) bool { return c.Verb == "list" && parameter(c, "continue") != "" }

func parameter(c *trace.Call, name string) string {
	// What is left of a malformed query is what the server reads too.
	query, _ := url.ParseQuery(c.Query)
	return query.Get(name)
}
