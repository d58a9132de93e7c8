package play

import (
	"fmt"
	"slices"
	"time"

	"github.com/squall/squall/internal/levers"
	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/scenarios"
	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/trace"
)

const (
	// longestRealScenario bounds the waits that a scenario asks for on the real clock.
	longestRealScenario = 5 * time.Minute
	realExtension       = 5 * time.Second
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
func (p *Player) realQuietPeriod(w *sim.World, run run) {
	l := levers.Of(w)
	limit := l.Elapsed() + judge.LongestRealQuiet
	w.Advance(max(run.atLeast-l.Elapsed(), 0))
	_ = l.SettleWithin(time.Minute)
	for run.judged && !l.CutShort() {
		judgement := judge.Check(p.Rules, judge.Runs{Trace: w.Trace(), References: run.references})
		if len(judgement.Violations) > 0 || len(judgement.Undecided) == 0 || l.Elapsed() >= limit {
			for _, name := range judgement.Provisional {
				l.Record(&trace.Event{Type: trace.Note, Message: fmt.Sprintf(
					"%s held when the run ended, but was not followed to its deadline of %v", name, p.Rules.WithDefaults().Deadline)})
			}
			return
		}
		w.Advance(realExtension)
		_ = l.SettleWithin(time.Minute)
	}
}

// undecided says why a run on the real clock was too short to count as a pass.
func (p *Player) undecided(o Outcome) []string {
	if !p.Rules.RealTime {
		return nil
	}
	var reasons []string
	for _, name := range o.Undecided {
		reasons = append(reasons, fmt.Sprintf("undecided: %s was still waiting %v after healing, which is all that a run in real time allows", name, judge.LongestRealQuiet))
	}
	if f := o.Scenario.Finding; f != nil && !slices.Contains(o.Judged, f.Invariant) && !slices.Contains(o.Undecided, f.Invariant) {
		reasons = append(reasons, fmt.Sprintf("undecided: the scenario is about %s, which could judge nothing in so short a run", f.Invariant))
	}
	return reasons
}
