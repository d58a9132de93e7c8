package faults

import (
	"cmp"
	"time"

	"github.com/squall/squall/sim/trace"
)

var watchLag = kind{
	name: WatchLag, family: familyWatch, weight: 4,
	summary: "Watch events arrive late, so a cache falls behind the server and behind other caches.",
	takes:   selectsWatches + "match.labels " + counted + "lag",
	check:   wholeObjects,
	arm: func(in *injection) {
		lag := cmp.Or(in.Lag, 2*time.Second)
		in.delayEvents("events arrive "+short(lag)+" late", func(*trace.Call) time.Duration { return lag })
	},
	aim: func(d *draw) (Fault, bool) {
		e, ok := d.delivery("")
		if !ok {
			return Fault{}, false
		}
		return d.lateEvents(WatchLag, e), true
	},
}
