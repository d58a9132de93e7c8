package play

import (
	"cmp"
	"errors"
	"testing"
	"time"

	"github.com/squall/squall/internal/levers"
	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/scenarios"
	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/trace"
)

const (
	// firstExtension is the first wait for an undecided invariant. Each later one
	// is longer, so a run that comes right soon is not played to its deadline.
	firstExtension = 2 * time.Minute
	maxExtensions  = 12
	// A run that has already failed goes on to show its other bugs only while it is this short.
	longestFailedRun = 30_000
	// continuation names the note that parts a run from what a reference then does to its world.
	continuation = "continuation"
)

// run is one life of a world.
type run struct {
	scenario   scenarios.Scenario
	references references
	// judged runs go on for as long as an invariant is undecided, or until they show the bug that is sought.
	judged  bool
	sought  *judge.Identity
	atLeast time.Duration
}

func (r run) found(violations []trace.Violation) bool {
	return r.sought != nil && r.sought.In(violations) >= 0
}

func (p *Player) record(t *testing.T, r run) (*trace.Trace, error) {
	if p.Worlds++; p.BeforeRun != nil {
		p.BeforeRun(r.scenario)
	}
	if p.Isolation != nil {
		return p.Isolation.record(r)
	}
	headroom()
	options := p.World
	options.Seed = r.scenario.Seed
	var playErr error
	record, err := sim.Run(t, options, func(_ *testing.T, w *sim.World) {
		if playErr = diagnoseStart(w.Trace()); playErr != nil {
			return
		}
		if playErr = r.scenario.Play(w, p.Actions); playErr == nil {
			p.finish(w, r)
		}
	})
	if err = cmp.Or(err, p.Origins.Place(playErr)); err == nil && len(r.scenario.Faults) == 0 {
		err = diagnoseSetUp(record)
	}
	if err != nil && record != nil {
		if mask := record.Mask(); mask(err.Error()) != err.Error() {
			err = errors.New(mask(err.Error()))
		}
	}
	return record, err
}

func (p *Player) finish(w *sim.World, r run) {
	l := levers.Of(w)
	var settled bool
	if p.Rules.RealTime {
		p.realQuietPeriod(w, r)
	} else {
		settled = p.quietPeriod(w, r)
	}
	l.Record(&trace.Event{Type: trace.Phase, Name: trace.PhaseEnd})
	if recipe := p.continuing(r.scenario); recipe != nil && r.judged && settled {
		l.Record(&trace.Event{Type: trace.Note, Name: continuation, Message: "the run is over; what follows is the reference " + recipe.Name})
		recipe.Continue(w)
	}
}

// quietPeriod reports whether the run ended at rest with more to learn. The trace has
// the errors of settling, and invariants decide what they mean.
func (p *Player) quietPeriod(w *sim.World, r run) bool {
	l := levers.Of(w)
	err := l.SettleWithin(p.Rules.WithDefaults().Deadline)
	if l.Elapsed() < r.atLeast {
		w.Advance(r.atLeast - l.Elapsed())
		err = l.SettleWithin(firstExtension)
	}
	for i := 0; r.judged && i < maxExtensions && !l.CutShort(); i++ {
		j := judge.Check(p.Rules, judge.Runs{Trace: w.Trace(), References: r.references})
		if r.found(j.Violations) || len(j.Violations) > 0 && len(w.Trace().Events) > longestFailedRun {
			return false
		}
		if j.Awaited <= l.Elapsed() {
			break
		}
		w.Advance(min(j.Awaited-l.Elapsed(), firstExtension<<(2*min(i, 4))))
		err = l.SettleWithin(firstExtension)
	}
	return err == nil
}
