// Package play plays a scenario and the references that its invariants need, and has
// the judge give a verdict. It confirms what a comparison finds before that fails a run.
package play

import (
	"fmt"
	"slices"
	"testing"

	"k8s.io/utils/lru"

	"github.com/squall/squall/internal/samples"
	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/scenarios"
	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/trace"
)

// Outcome is a scenario, what happened in it, and how that was judged.
type Outcome struct {
	Scenario scenarios.Scenario
	Trace    *trace.Trace
	judge.Judgement
	// Unconfirmed are the warnings that would have been violations, had they been confirmed.
	Unconfirmed []trace.Violation

	// continued has the run and its references, with the one that is its own continuation.
	continued judge.Runs
}

// Player plays the scenarios of one suite. It is not safe for concurrent use.
type Player struct {
	World   sim.Options
	Rules   judge.Rules
	Actions map[string]scenarios.Action
	// Origins places bad input in a scenario that was not read from a file. It may be nil.
	Origins *samples.Origins
	// Isolation, if set, plays each run in a process of its own.
	Isolation *Isolation
	// BeforeRun, if set, is told of each world that is about to start.
	BeforeRun func(scenarios.Scenario)
	// Expected are the bugs that are known or already reported, and so need no confirming.
	Expected map[judge.Identity]bool
	// Worlds counts the worlds that were started.
	Worlds int

	kept *lru.Cache
}

// Play plays one scenario and judges it. An error means bad input or a broken suite.
func (p *Player) Play(t *testing.T, scenario scenarios.Scenario) (Outcome, error) {
	o, references, err := p.glance(t, scenario, nil)
	if err == nil && references != nil {
		o, err = p.confirm(t, o, references)
	}
	if err != nil {
		return Outcome{}, err
	}
	o.Inconclusive = append(o.Inconclusive, p.untested(o)...)
	o.Conclude()
	return o, nil
}

// Glance is [Player.Play] with no confirmation. The run ends as soon as it shows the bug that is sought.
func (p *Player) Glance(t *testing.T, scenario scenarios.Scenario, sought judge.Identity) (Outcome, error) {
	o, _, err := p.glance(t, scenario, &sought)
	return o, err
}

// glance returns no references if one of them was the outcome.
func (p *Player) glance(t *testing.T, scenario scenarios.Scenario, sought *judge.Identity) (Outcome, references, error) {
	if p.Rules.RealTime {
		if err := checkRealTime(scenario); err != nil {
			return Outcome{}, nil, err
		}
	}
	found := references{}
	for _, recipe := range p.recipes() {
		derived, applies := recipe.Derive(scenario)
		for i := 0; applies && recipe.Continue == nil && i < p.firstLook(recipe); i++ {
			reference, err := p.AtRest(t, reseeded(derived, i))
			if err != nil {
				return Outcome{}, nil, err
			}
			// What stops a run short with no invisible fault is not those faults' doing, and is the outcome.
			if recipe == judge.WithoutFaults && len(p.Rules.Gaps(reference.Trace)) > 0 {
				return p.alone(reseeded(derived, i), reference.Trace), nil, nil
			}
			found[recipe] = append(found[recipe], reference)
		}
	}
	o, err := p.judged(t, run{scenario: scenario, references: found, sought: sought})
	return o, found, err
}

// alone judges a run that has no reference.
func (p *Player) alone(scenario scenarios.Scenario, record *trace.Trace) Outcome {
	return Outcome{Scenario: scenario, Trace: record, Judgement: judge.Judge(p.Rules, judge.Runs{Trace: record})}
}

// judged plays a run and judges it. What only a continuation shows may call for more
// time before it, which takes a second run.
func (p *Player) judged(t *testing.T, r run) (Outcome, error) {
	r.judged = true
	for {
		whole, err := p.record(t, r)
		if err != nil {
			return Outcome{}, err
		}
		runs := p.split(r, whole)
		o := Outcome{Scenario: r.scenario, Trace: runs.Trace, Judgement: judge.Judge(p.Rules, runs), continued: runs}
		if runs.Trace == whole || o.Awaited <= max(runs.Trace.Duration(), r.atLeast) || r.atLeast > 0 || r.found(o.Violations) {
			return o, nil
		}
		r.atLeast = o.Awaited
	}
}

// recipes leaves out, in real time, the references that would each take minutes more.
func (p *Player) recipes() []*judge.Reference {
	if p.Rules.RealTime {
		return []*judge.Reference{judge.WithoutFaults}
	}
	return p.Rules.References()
}

// firstLook is how many runs of a reference there are before anything is suspected. The
// comparisons that look at every field need two, to tell what varies anyway.
func (p *Player) firstLook(recipe *judge.Reference) int {
	if recipe == judge.WithoutFaults && !p.Rules.RealTime {
		return 2
	}
	return 1
}

func reseeded(s scenarios.Scenario, i int) scenarios.Scenario {
	s.Seed += uint64(i) * 0x9e3779b97f4a7c15
	return s
}

// untested says why a run that found nothing is still no pass.
func (p *Player) untested(o Outcome) []string {
	if len(o.Violations) > 0 {
		return nil
	}
	reasons := p.undecided(o)
	if o.Scenario.Finding != nil && len(o.Scenario.Faults) > 0 && len(FaultsFired(o.Trace)) == 0 {
		reasons = append(reasons, fmt.Sprintf("none of the finding's faults fires any more, so it tests nothing: "+
			"make them match what the operator does now, or delete the file. The first is %s", o.Scenario.Faults[0]))
	}
	return reasons
}

// FaultsFired counts the times that each kind of fault hit something.
func FaultsFired(t *trace.Trace) map[string]int {
	fired := map[string]int{}
	for event := range t.Of(trace.Fault) {
		fired[event.Name]++
	}
	return fired
}

// Hung reports whether a run stopped making progress in real time. Its goroutines
// live on, so later runs in this process cannot be trusted.
func Hung(t *trace.Trace) bool { return has(t, trace.Unmodelled, trace.UnmodelledHang) }

// Overran reports whether a trace reached the greatest size, beside which there is no room for a second.
func Overran(t *trace.Trace) bool { return has(t, trace.Busy, trace.BusyOverrun) }

func has(t *trace.Trace, typ trace.Type, name string) bool {
	return slices.ContainsFunc(t.Events, func(e *trace.Event) bool { return e.Type == typ && e.Name == name })
}

// RuntimeOf names the runtime that a run had.
func RuntimeOf(t *trace.Trace) string {
	if t.Exact {
		return "exact"
	}
	return "stock"
}
