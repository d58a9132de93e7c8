package properties

import (
	"fmt"
	"slices"
	"time"

	"github.com/squall/squall/internal/levers"
	"github.com/squall/squall/scenarios"
	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/trace"
)

const (
	// longestRealScenario bounds the waits that a scenario asks for on the real clock.
	longestRealScenario = 5 * time.Minute
	// longestRealQuiet outlasts the two minutes that watch-resumes allows.
	longestRealQuiet = 150 * time.Second
	realExtension    = 5 * time.Second
)

// probeInvariants judge samples of memory, which only the virtual clock can take.
var probeInvariants = []string{"no-stale-entries", "bounded-growth"}

// checkRealTime refuses a scenario that could show nothing on the real clock.
func checkRealTime(scenario scenarios.Scenario) error {
	if finding := scenario.Finding; finding != nil && slices.Contains(probeInvariants, finding.Invariant) {
		return fmt.Errorf("the scenario is about %s, which needs memory probes, and those work only on the sim backend", finding.Invariant)
	}
	var waits, hold time.Duration
	for _, step := range scenario.Steps {
		waits += step.Wait
	}
	for _, fault := range scenario.Faults {
		hold = max(hold, fault.Delay+fault.For)
	}
	if waits+hold > longestRealScenario {
		return fmt.Errorf("the scenario's steps wait %v and its faults last %v, and in real time the limit is %v in all: shorten them, or use the sim backend",
			waits, hold, longestRealScenario)
	}
	return nil
}

// realQuietPeriod is quietPeriod in small steps, for as long as one can be asked to watch.
func (r *Runner) realQuietPeriod(w *sim.World, run run) {
	l := levers.Of(w)
	limit := l.Elapsed() + longestRealQuiet
	w.Advance(max(run.atLeast-l.Elapsed(), 0))
	_ = l.SettleWithin(time.Minute)
	for run.judged && !l.CutShort() {
		judgement := r.suite.Rules.Judge(w.Trace(), run.references...)
		if len(judgement.Violations) > 0 || len(judgement.undecided) == 0 || l.Elapsed() >= limit {
			for _, name := range judgement.provisional {
				l.Record(&trace.Event{Type: trace.Note, Message: fmt.Sprintf(
					"%s held when the run ended, but was not followed to its deadline of %v", name, r.suite.Rules.deadline())})
			}
			return
		}
		w.Advance(realExtension)
		_ = l.SettleWithin(time.Minute)
	}
}

func holdsAtEnd(e *Evidence, holds func(*State) error) bool {
	state := newEmptyState()
	for _, write := range e.history().All(trace.Write) {
		state.apply(write.Change)
	}
	return state.ask(holds, e.Trace.Start.Add(e.Trace.Duration())) == nil
}

// undecided says why a run on the real clock was too short to count as a pass.
func (r *Runner) undecided(scenario scenarios.Scenario, judgement Judgement) []string {
	if r.world.Backend == sim.Virtual {
		return nil
	}
	var reasons []string
	for _, name := range judgement.undecided {
		reasons = append(reasons, fmt.Sprintf("undecided: %s was still waiting %v after healing, which is all that a run in real time allows", name, longestRealQuiet))
	}
	if f := scenario.Finding; f != nil && !slices.Contains(judgement.Judged, f.Invariant) && !slices.Contains(judgement.undecided, f.Invariant) {
		reasons = append(reasons, fmt.Sprintf("undecided: the scenario is about %s, which could judge nothing in so short a run", f.Invariant))
	}
	return reasons
}
