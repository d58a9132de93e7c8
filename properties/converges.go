package properties

import (
	"slices"

	"github.com/squall/squall/properties/internal/outcome"
	"github.com/squall/squall/sim/trace"
)

func checkConverges(e *Evidence) {
	if e.rules.Goal != nil {
		checkGoalKept(e, "goal", e.rules.Goal)
		return
	}
	h := e.history()
	if h.Heal() == nil {
		return
	}
	pairs := e.pairs()
	for _, pair := range pairs {
		e.Judged()
		shortfall := pair.Shortfall(pairs)
		// A failure that the status explains is an end too.
		if shortfall == nil || pair.Failed() || e.Await(e.Deadline()+pair.Needs()) {
			continue
		}
		e.Violate(shortfall.Cause, []*trace.Event{pair.Subject.Created(), e.lastFault(), shortfall.Write, h.Heal()},
			"%s after healing, %s without the faults", e.rules.deadline(), shortfall.Text)
	}
	checkComesToRest(e, pairs)
}

// checkComesToRest blames a busy world on the operator only if the same inputs let
// the references settle: a job that always restarts is busy by right.
func checkComesToRest(e *Evidence, pairs []outcome.Pair) {
	h := e.history()
	busy := h.Last(trace.Busy)
	if busy == nil || h.Settled() {
		return
	}
	story := []*trace.Event{e.lastFault(), h.Heal(), busy}
	changed := slices.ContainsFunc(pairs, func(p outcome.Pair) bool { return p.Failed() || p.Shaken() })
	switch {
	case len(pairs) == 0 || len(pairs) < len(h.Subjects) || changed:
		e.Warn("busy", story, "the world did not settle after healing: %s", busy.Message)
	case !e.Await(e.Deadline()) && busy.At >= e.Deadline():
		e.Violate("busy", story, "%s after healing, the world had not settled as it does without the faults: %s", e.rules.deadline(), busy.Message)
	}
}
