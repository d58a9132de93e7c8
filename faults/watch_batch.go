package faults

import (
	"cmp"
	"time"

	"github.com/squall/squall/internal/aim"
	"github.com/squall/squall/sim/trace"
)

var watchBatch = kind{
	name: WatchBatch, family: familyWatch,
	summary: "Watch events are held and then arrive together, so states in between may go unseen.",
	takes:   selectsWatches + "match.labels " + counted + "lag",
	check:   wholeObjects,
	arm: func(in *injection) {
		lag := cmp.Or(in.Lag, 5*time.Second)
		due := map[int]time.Duration{}
		in.delayEvents("events arrive in batches, "+short(lag)+" apart", func(c *trace.Call) time.Duration {
			now := in.world.Elapsed()
			if due[c.ID] <= now {
				due[c.ID] = now + lag
			}
			return due[c.ID] - now
		})
	},
	at: func(s aim.Site) (first, later []Fault) {
		if s.Watch == nil {
			return nil, nil
		}
		return nil, list(from(s.Moment, Fault{Match: *s.Watch, Lag: longAbsence, For: longAbsence}))
	},
}
