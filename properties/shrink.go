package properties

import (
	"slices"
	"testing"
	"time"

	"github.com/squall/squall/scenarios"
	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/trace"
)

const (
	// shrinkBudget leaves room under 30 s for the run in progress.
	shrinkBudget = 25 * time.Second
	replays      = 5
)

// Shrink returns the simplest scenario that it can find, within 30 seconds, in which
// the first violation's invariant still fails, for the same cause. failure's verdict must be [Fail].
func (r *Runner) Shrink(t *testing.T, failure Outcome) Finding {
	s := shrinker{runner: r, t: t, goal: failure.Violations[0], best: failure, tried: map[string]bool{}}
	s.deadline = time.Now().Add(shrinkBudget)
	finding := Finding{Original: failure.Scenario}
	// Beside a trace of the greatest size there is no room for a second.
	if !failure.hung() && !overran(failure.Trace) && r.world.Backend == sim.Virtual {
		s.shrink()
		for ; finding.Replays < replays && (finding.Replays == 0 || s.timeFor(1)); finding.Replays++ {
			if _, failed := s.fails(s.best.Scenario); failed {
				finding.Recurred++
			}
		}
	}
	finding.Outcome = s.best
	finding.Violation = s.best.Violations[s.index(s.best)]
	finding.Scenario.Finding = &scenarios.Finding{
		Invariant: s.goal.Invariant, Message: finding.Violation.Message, Cause: finding.Violation.Cause, Runtime: runtimeOf(s.best.Trace),
	}
	return finding
}

func overran(t *trace.Trace) bool {
	return slices.ContainsFunc(t.Events, func(e *trace.Event) bool { return e.Type == trace.Busy && e.Name == trace.BusyOverrun })
}

func runtimeOf(t *trace.Trace) string {
	if t.Exact {
		return "exact"
	}
	return "stock"
}

type shrinker struct {
	runner *Runner
	t      *testing.T
	// goal has the invariant and the cause to keep: another cause may be another bug.
	goal     trace.Violation
	best     Outcome
	tried    map[string]bool
	deadline time.Time
	// cost is the real time that the latest play took.
	cost time.Duration
	hung bool
}

// shrink takes the first simplification that still fails, and goes on from that place
// in the new list. It ends when a whole pass has changed nothing.
func (s *shrinker) shrink() {
	for improved := true; improved; {
		improved = false
		candidates := s.best.Scenario.Simpler()
		for i := 0; i < len(candidates) && s.timeFor(replays+1); i++ {
			if s.accept(candidates[i]) {
				improved, candidates = true, s.best.Scenario.Simpler()
				i = min(i, len(s.best.Scenario.Steps)+len(s.best.Scenario.Faults)) - 1
			}
		}
	}
}

func (s *shrinker) timeFor(plays int) bool {
	return !s.hung && time.Until(s.deadline) > time.Duration(plays)*s.cost
}

// accept asks the stock runtime twice, so as not to trade a sure failure for a rare one.
func (s *shrinker) accept(candidate scenarios.Scenario) bool {
	text, err := candidate.YAML()
	if err != nil || s.tried[string(text)] {
		return false
	}
	s.tried[string(text)] = true
	outcome, failed := s.fails(candidate)
	if failed && !outcome.Trace.Exact {
		outcome, failed = s.fails(candidate)
	}
	if failed {
		s.best = outcome
	}
	return failed
}

func (s *shrinker) fails(scenario scenarios.Scenario) (Outcome, bool) {
	began := time.Now()
	outcome, err := s.runner.Play(s.t, scenario)
	s.cost = time.Since(began)
	if err != nil {
		return outcome, false
	}
	s.hung = outcome.hung()
	return outcome, s.index(outcome) >= 0
}

func (s *shrinker) index(o Outcome) int {
	return slices.IndexFunc(o.Violations, func(v trace.Violation) bool { return v.Invariant == s.goal.Invariant && v.Cause == s.goal.Cause })
}
