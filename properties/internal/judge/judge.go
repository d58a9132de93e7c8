// Package judge turns the traces of a run and its references into a verdict. Tests,
// soaks, squall serve and squall report all come here for theirs.
package judge

import (
	"slices"
	"time"

	"github.com/squall/squall/internal/history"
	"github.com/squall/squall/internal/history/blame"
	"github.com/squall/squall/sim/trace"
)

// Verdict is the result of one run.
type Verdict string

// The verdicts.
const (
	Pass         Verdict = "pass"
	Fail         Verdict = "fail"
	Inconclusive Verdict = "inconclusive"
)

// Abstention is an invariant stepping aside.
type Abstention struct{ Invariant, Reason string }

// Judgement is what the invariants made of one run.
type Judgement struct {
	Verdict Verdict
	// Violations are in the order of the invariants, which puts causes before symptoms.
	Violations, Warnings []trace.Violation
	// Judged names the invariants that held, were violated or warned.
	Judged    []string
	Abstained []Abstention
	// Inconclusive has the reasons for that verdict.
	Inconclusive []string

	// Follows has, for each violation that is only the symptom of another, that other.
	Follows map[Identity]Identity
	// Compared has the reference of each violation that rests on one.
	Compared map[Identity]*Reference
	// Awaited is how long the run must last for every invariant to decide, and
	// Undecided names those that wait for it.
	Awaited   time.Duration
	Undecided []string
	// Provisional names the goals that hold now, but whose deadline real time cannot reach.
	Provisional []string
}

// Judge judges a run that is over. It never blames an operator for what Squall lacks,
// and its messages hold no Secret's value.
func Judge(rules Rules, runs Runs) Judgement {
	served, isServed := blame.TermsOf(runs.Trace)
	if served.Strict {
		rules.Strict = []trace.Match{{}}
	}
	j, shared := check(rules, runs)
	if j.Inconclusive = rules.Gaps(runs.Trace); isServed {
		j.Violations, j.Warnings = served.Fair(runs.Trace, slices.Concat(j.Violations, j.Warnings))
		j.Inconclusive = append(j.Inconclusive, served.Gaps(runs.Trace)...)
	} else {
		j.Violations = blame.Fair(runs.Trace, j.Violations, rules.tolerates)
	}
	if len(j.Inconclusive) == 0 && !isServed && cutOff(runs.Trace) {
		j.Inconclusive = []string{"the trace ends before its run did"}
	}
	shared.explain(&rules, &j)
	j.hideSecrets(runs.Trace)
	j.Conclude()
	return j
}

// Conclude sets the verdict from the violations and the reasons for doubt.
func (j *Judgement) Conclude() {
	switch {
	case len(j.Violations) > 0:
		j.Verdict = Fail
	case len(j.Inconclusive) > 0:
		j.Verdict = Inconclusive
	default:
		j.Verdict = Pass
	}
}

// Check asks each invariant about a run, which may still be going on. It gives no verdict.
func Check(rules Rules, runs Runs) Judgement {
	j, _ := check(rules, runs)
	return j
}

func check(rules Rules, runs Runs) (Judgement, *analysis) {
	rules = rules.WithDefaults()
	j := Judgement{Follows: map[Identity]Identity{}, Compared: map[Identity]*Reference{}}
	shared := &analysis{Runs: runs, history: history.New(runs.Trace)}
	var found []finding
	for _, invariant := range rules.Invariants {
		e := &Evidence{Trace: runs.Trace, Rules: &rules, invariant: invariant.Name, analysis: shared}
		invariant.Check(e)
		j.tally(e)
		for _, v := range e.violations {
			if v.Warning {
				j.Warnings = append(j.Warnings, v)
				continue
			}
			f := finding{v, invariant, e.compared}
			// Two violations of one invariant with two causes are two bugs.
			if at := slices.IndexFunc(found, func(cause finding) bool { return cause.Invariant != f.Invariant && shared.explains(&rules, cause, f) }); at >= 0 {
				j.Follows[IdentityOf(v)] = IdentityOf(found[at].Violation)
			}
			if len(runs.References[e.compared]) > 0 {
				j.Compared[IdentityOf(v)] = e.compared
			}
			j.Violations, found = append(j.Violations, v), append(found, f)
		}
	}
	return j, shared
}

// tally records in which of its four ways an invariant ended.
func (j *Judgement) tally(e *Evidence) {
	if e.provisional {
		j.Provisional = append(j.Provisional, e.invariant)
	}
	if e.awaited > 0 {
		j.Awaited, j.Undecided = max(j.Awaited, e.awaited), append(j.Undecided, e.invariant)
		e.Abstain("the run ended before its deadline")
	}
	if len(e.violations) > 0 || e.judged && len(e.abstentions) == 0 {
		j.Judged = append(j.Judged, e.invariant)
		return
	}
	for _, reason := range e.abstentions {
		j.Abstained = append(j.Abstained, Abstention{e.invariant, reason})
	}
}

// Distinct returns the violations that are bugs of their own.
func (j *Judgement) Distinct() []trace.Violation {
	return slices.DeleteFunc(slices.Clone(j.Violations), func(v trace.Violation) bool {
		cause, follows := j.Follows[IdentityOf(v)]
		return follows && cause.In(j.Violations) >= 0
	})
}

// cutOff passes the trace of a hand-written test, which has no phases.
func cutOff(record *trace.Trace) bool {
	last := trace.PhaseEnd
	for event := range record.Of(trace.Phase) {
		last = event.Name
	}
	return last != trace.PhaseEnd || len(record.Events) == 0
}

// hideSecrets masks the messages once, so that whatever prints them need not.
func (j *Judgement) hideSecrets(record *trace.Trace) {
	if len(j.Violations)+len(j.Warnings)+len(j.Inconclusive) == 0 {
		return
	}
	mask := record.Mask()
	for _, findings := range [][]trace.Violation{j.Violations, j.Warnings} {
		for i, v := range findings {
			findings[i] = masked(v, mask)
		}
	}
	for i, reason := range j.Inconclusive {
		j.Inconclusive[i] = mask(reason)
	}
}
