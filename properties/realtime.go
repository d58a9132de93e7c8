package properties

import (
	"fmt"
	"slices"
	"time"

	"github.com/squall/squall/internal/levers"
	"github.com/squall/squall/scenarios"
	"github.com/squall/squall/sim"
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
	for _ = l.SettleWithin(time.Minute); run.judged && l.Elapsed() < limit && !l.CutShort(); _ = l.SettleWithin(time.Minute) {
		if judgement := r.suite.Rules.Judge(w.Trace(), run.references...); len(judgement.Violations) > 0 || len(judgement.undecided) == 0 {
			return
		}
		w.Advance(realExtension)
	}
}

// undecided explains each invariant that a run on the real clock was too short for.
func (r *Runner) undecided(judgement Judgement) []string {
	if r.world.Backend == sim.Virtual {
		return nil
	}
	var reasons []string
	for _, name := range judgement.undecided {
		reasons = append(reasons, fmt.Sprintf("undecided: %s was still waiting %v after healing, which is all that a run in real time allows", name, longestRealQuiet))
	}
	return reasons
}
