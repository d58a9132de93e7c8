package properties

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/squall/squall/faults"
	"github.com/squall/squall/internal/blame"
	"github.com/squall/squall/internal/levers"
	"github.com/squall/squall/scenarios"
	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/trace"
)

// Verdict is the result of one run.
type Verdict string

// The verdicts.
const (
	Pass Verdict = "pass"
	Fail Verdict = "fail"
	// Inconclusive is a run that needed something that is not modelled, or did not finish.
	Inconclusive Verdict = "inconclusive"
)

// Outcome is a scenario, what happened in it, and how that was judged.
type Outcome struct {
	Scenario scenarios.Scenario
	Trace    *trace.Trace
	Verdict  Verdict
	// Judgement has violations only if the verdict is [Fail].
	Judgement
	// Inconclusive has the reasons for that verdict.
	Inconclusive []string
}

const (
	// extraReferences are enough to tell what varies from one run to the next anyway.
	extraReferences = 3
	// firstExtension is the first wait for an undecided invariant. Each later one
	// is longer, so a run that comes right soon is not played to its deadline.
	firstExtension = 2 * time.Minute
	maxExtensions  = 12
)

// Play plays one scenario and judges it. An error means bad input or a broken suite.
func (r *Runner) Play(t *testing.T, scenario scenarios.Scenario) (Outcome, error) {
	return r.play(t, scenario, nil)
}

// play takes calm, the trace of the same scenario with no faults, if it is at hand.
func (r *Runner) play(t *testing.T, scenario scenarios.Scenario, calm *trace.Trace) (Outcome, error) {
	if r.world.Backend != sim.Virtual {
		if err := checkRealTime(scenario); err != nil {
			return Outcome{}, err
		}
	}
	baseline := scenario
	baseline.Faults = slices.DeleteFunc(slices.Clone(scenario.Faults), func(f faults.Fault) bool { return !f.Visible() })
	var references []*trace.Trace
	switch {
	case len(baseline.Faults) == len(scenario.Faults):
	case len(baseline.Faults) == 0 && calm != nil:
		references = append(references, calm)
	default:
		reference, err := r.record(t, run{scenario: baseline})
		if err != nil {
			return Outcome{}, err
		}
		// What stops the reference short is not the faults' doing, and is the outcome.
		if len(r.gaps(reference)) > 0 {
			return r.conclude(baseline, reference, r.suite.Rules.Judge(reference)), nil
		}
		references = append(references, reference)
	}
	record, err := r.record(t, run{scenario: scenario, references: references, judged: true})
	if err != nil {
		return Outcome{}, err
	}
	judgement := r.suite.Rules.Judge(record, references...)
	if judgement.compared && len(references) > 0 {
		if references, err = r.moreReferences(t, baseline, record.Duration()); err != nil {
			return Outcome{}, err
		}
		if last := references[len(references)-1]; len(r.gaps(last)) > 0 {
			return r.conclude(baseline, last, r.suite.Rules.Judge(last)), nil
		}
		judgement = r.suite.Rules.Judge(record, references...)
	}
	return r.conclude(scenario, record, judgement), nil
}

// moreReferences plays references under several seeds, each as long as the run that
// they are for, so that a timer such as a TTL has fired in all or in none. It stops at one with gaps.
func (r *Runner) moreReferences(t *testing.T, baseline scenarios.Scenario, duration time.Duration) ([]*trace.Trace, error) {
	var references []*trace.Trace
	for range 1 + extraReferences {
		reference, err := r.record(t, run{scenario: baseline, atLeast: duration})
		if err != nil {
			return nil, err
		}
		if references = append(references, reference); len(r.gaps(reference)) > 0 {
			break
		}
		baseline.Seed += 0x9e3779b97f4a7c15
	}
	return references, nil
}

// run is one life of a world.
type run struct {
	scenario   scenarios.Scenario
	references []*trace.Trace
	// judged runs go on for as long as an invariant is undecided.
	judged  bool
	atLeast time.Duration
}

func (r *Runner) record(t *testing.T, run run) (*trace.Trace, error) {
	if r.beforeRun != nil {
		r.beforeRun(run.scenario)
	}
	if r.isolated != nil {
		return r.isolated.record(run)
	}
	options := r.world
	options.Seed = run.scenario.Seed
	var playErr error
	record, err := sim.Run(t, options, func(_ *testing.T, w *sim.World) {
		if playErr = diagnoseStart(w.Trace()); playErr != nil {
			return
		}
		if playErr = run.scenario.Play(w, r.suite.Workload.Actions); playErr == nil {
			r.quietPeriod(w, run)
		}
	})
	if err = cmp.Or(err, playErr); err == nil && len(run.scenario.Faults) == 0 {
		err = diagnoseCalm(record)
	}
	if err != nil && record != nil {
		if _, mask := record.Redacted(); mask(err.Error()) != err.Error() {
			err = errors.New(mask(err.Error()))
		}
	}
	return record, err
}

// quietPeriod drops the errors of settling: the trace has them, and invariants decide what they mean.
func (r *Runner) quietPeriod(w *sim.World, run run) {
	l, rules := levers.Of(w), &r.suite.Rules
	defer l.Record(&trace.Event{Type: trace.Phase, Name: trace.PhaseEnd})
	if r.world.Backend != sim.Virtual {
		r.realQuietPeriod(w, run)
		return
	}
	_ = l.SettleWithin(rules.deadline())
	if l.Elapsed() < run.atLeast {
		w.Advance(run.atLeast - l.Elapsed())
		_ = l.SettleWithin(firstExtension)
	}
	for i := 0; run.judged && i < maxExtensions && !l.CutShort(); i++ {
		judgement := rules.Judge(w.Trace(), run.references...)
		if len(judgement.Violations) > 0 || judgement.awaited <= l.Elapsed() {
			return
		}
		w.Advance(min(judgement.awaited-l.Elapsed(), firstExtension<<(2*i)))
		_ = l.SettleWithin(firstExtension)
	}
}

// gaps returns why a run proves nothing, less the unmodelled features that the suite tolerates.
func (r *Runner) gaps(record *trace.Trace) []string {
	return slices.DeleteFunc(record.Inconclusive(), func(reason string) bool {
		feature, unmodelled := strings.CutPrefix(reason, "not modelled: ")
		return unmodelled && r.tolerates(feature)
	})
}

func (r *Runner) tolerates(feature string) bool {
	return slices.ContainsFunc(r.suite.Tolerate, func(text string) bool { return strings.Contains(feature, text) })
}

// conclude never blames the operator for a run that met something unmodelled.
func (r *Runner) conclude(scenario scenarios.Scenario, record *trace.Trace, judgement Judgement) Outcome {
	o := Outcome{Scenario: scenario, Trace: record, Verdict: Pass, Judgement: judgement}
	o.Violations = blame.Fair(record, o.Violations, r.tolerates)
	if len(o.Violations) > 0 {
		o.Verdict = Fail
	} else if o.Inconclusive = append(r.gaps(record), r.undecided(scenario, judgement)...); len(o.Inconclusive) > 0 {
		o.Verdict = Inconclusive
	}
	o.hideSecrets()
	return o
}

// hideSecrets masks the messages once, so that whatever prints them need not.
func (o *Outcome) hideSecrets() {
	if len(o.Violations)+len(o.Warnings)+len(o.Inconclusive) == 0 {
		return
	}
	_, mask := o.Trace.Redacted()
	for _, findings := range [][]trace.Violation{o.Violations, o.Warnings} {
		for i := range findings {
			findings[i].Message = mask(findings[i].Message)
		}
	}
	for i, reason := range o.Inconclusive {
		o.Inconclusive[i] = mask(reason)
	}
}

// hung reports whether the run stopped making progress in real time. Its goroutines
// live on, so later runs in this process cannot be trusted.
func (o Outcome) hung() bool {
	for event := range o.Trace.Of(trace.Unmodelled) {
		if event.Name == trace.UnmodelledHang {
			return true
		}
	}
	return false
}

// FaultsFired counts the times that each kind of fault hit something.
func (o Outcome) FaultsFired() map[string]int {
	fired := map[string]int{}
	for event := range o.Trace.Of(trace.Fault) {
		fired[event.Name]++
	}
	return fired
}
