package faults

import (
	"cmp"
	"time"

	"github.com/squall/squall/internal/aim"
	"github.com/squall/squall/sim/trace"
)

var watchLag = kind{
	name: WatchLag, family: familyWatch,
	summary: "Watch events arrive late, so a cache falls behind the server and behind other caches.",
	takes:   selectsWatches + "match.labels " + counted + "lag",
	check:   wholeObjects,
	arm: func(in *injection) {
		lag := cmp.Or(in.Lag, 2*time.Second)
		in.delayEvents("events arrive "+short(lag)+" late", func(*trace.Call) time.Duration { return lag })
	},
	at: func(s aim.Site) (first, later []Fault) {
		if s.Watch == nil {
			return nil, nil
		}
		return list(from(s.Moment, Fault{Match: *s.Watch, Lag: 5 * time.Second, For: 10 * time.Second})), nil
	},
}
