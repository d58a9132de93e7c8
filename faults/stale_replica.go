package faults

import (
	"cmp"
	"fmt"
	"net/http"
	"time"

	"github.com/squall/squall/faults/internal/refusal"
	"github.com/squall/squall/internal/history"
	"github.com/squall/squall/internal/levers"
	"github.com/squall/squall/sim/trace"
)

var staleReplica = kind{
	name: StaleReplica, family: familyWatch, atRestart: true,
	summary: "An API server replica freezes, and later serves its old state to reads that allow any version.",
	takes:   "match.process match.resource match.namespace " + counted + "lag",
	check:   wholeObjects,
	arm:     armStaleReplica,
}

func armStaleReplica(in *injection) {
	type cache struct{ process, group, resource string }
	catchesUp := map[cache]time.Duration{}
	allowsStale := func(c *trace.Call) bool {
		return (c.Verb == "list" || c.Verb == "get") && history.Param(c, "resourceVersion") == "0" && in.world.Revision() > in.revision
	}
	// From client-go 0.35 an informer lists at any version only once its streaming list has
	// failed, as that does on a replica whose cache cannot catch up.
	in.world.Intercept(func(c *trace.Call) *levers.Interference {
		if in.live() && in.selects(in.Match, c) && history.Param(c, "sendInitialEvents") == "true" && in.world.Revision() > in.revision {
			return in.refuse(c, refusal.ServerError(http.StatusInternalServerError, 0))
		}
		return nil
	})
	in.intercept(allowsStale, func(c *trace.Call) *levers.Interference {
		if c.Verb == "list" {
			catchesUp[cache{c.Process, c.Group, c.Resource}] = in.world.Elapsed() + cmp.Or(in.Lag, 5*time.Second)
		}
		in.firedAtCall(c, fmt.Sprintf("served by a replica that is still at revision %d", in.revision))
		return &levers.Interference{Fault: in.Kind, AsOf: in.revision}
	})
	// The watch that follows such a list is on the same replica.
	in.world.DelayDeliveries(func(c *trace.Call, _ trace.Version) time.Duration {
		return max(0, catchesUp[cache{c.Process, c.Group, c.Resource}]-in.world.Elapsed())
	})
	in.onHeal = append(in.onHeal, func() {
		if len(catchesUp) > 0 {
			clear(catchesUp)
			in.world.FlushDeliveries()
		}
	})
}
