package search

import (
	"testing"

	"github.com/squall/squall/internal/shrink"
	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/properties/internal/play"
	"github.com/squall/squall/scenarios"
)

const (
	// mostEvents bounds shrinking for an operator whose runs are long.
	mostEvents = 600_000
	// Replays is how often a shrunk scenario is played again.
	Replays = 5
)

// Shrunk is a failure, cut down.
type Shrunk struct {
	play.Outcome
	// Recurred is in how many of Replays the scenario failed again.
	Recurred, Replays int
}

// Shrink cuts a failure down, keeping the identity of one bug in it: another may be another bug.
func (s *Search) Shrink(t *testing.T, failure play.Outcome, bug judge.Identity) Shrunk {
	if play.Hung(failure.Trace) || play.Overran(failure.Trace) || s.player.Rules.RealTime {
		return Shrunk{Outcome: failure}
	}
	events, hung := 0, false
	shows := func(scenario scenarios.Scenario) bool {
		scenario.Finding = nil
		o, err := s.player.Glance(t, scenario, bug)
		if err != nil {
			return false
		}
		events, hung = events+len(o.Trace.Events), play.Hung(o.Trace)
		return bug.In(o.Distinct()) >= 0 || bug.In(failure.Distinct()) < 0 && bug.In(o.Violations) >= 0
	}
	smallest := shrink.Smallest(failure.Scenario, func(candidate scenarios.Scenario) (failed, more bool) {
		// The stock runtime is asked twice, so as not to trade a sure failure for a rare one.
		failed = shows(candidate) && (failure.Trace.Exact || hung || shows(candidate))
		return failed, !hung && events < mostEvents
	})
	shrunk := Shrunk{Outcome: failure}
	if hung {
		return shrunk
	}
	// Shrinking takes a comparison at first sight, so its result is confirmed in turn.
	smallest.Finding = nil
	if o, err := s.player.Play(t, smallest); err == nil && bug.In(o.Violations) >= 0 {
		shrunk.Outcome = o
	}
	for ; shrunk.Replays < Replays && !hung; shrunk.Replays++ {
		if shows(shrunk.Scenario) {
			shrunk.Recurred++
		}
	}
	return shrunk
}
