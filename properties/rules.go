package properties

import (
	"cmp"
	"slices"
	"time"

	"github.com/squall/squall/sim/trace"
)

const (
	// controller-runtime's back-off tops out at 1000s, and one such wait may begin
	// just before the faults are healed.
	defaultDeadline = 20 * time.Minute
	// Long enough for a cache that expires its entries hourly.
	defaultGrace = 65 * time.Minute
)

// Rules choose and tune the invariants. The zero value is all the built-in ones.
type Rules struct {
	// Invariants are checked as well as the built-in ones.
	Invariants []Invariant
	// Skip turns invariants off by name.
	Skip []string
	// Strict selects requests for which behaviour that comes from the stock
	// libraries is a violation rather than a warning.
	Strict []trace.Match
	// Deadline is how long the world may take to converge once the faults are
	// healed. The default is 20 minutes.
	Deadline time.Duration
	// Grace is how long an operator may remember an object that is gone. The
	// default is 65 minutes.
	Grace time.Duration
}

func (r *Rules) deadline() time.Duration { return cmp.Or(r.Deadline, defaultDeadline) }
func (r *Rules) grace() time.Duration    { return cmp.Or(r.Grace, defaultGrace) }

// Judgement is what the invariants made of one trace.
type Judgement struct {
	// Violations are in the order of the invariants, which puts causes before symptoms.
	Violations []trace.Violation
	Warnings   []trace.Violation
	// Judged names the invariants that had something to judge.
	Judged []string

	// awaited is how long the run must last for every invariant to decide.
	awaited time.Duration
	// compared is true if a violation rests on a reference run.
	compared bool
}

// Judge checks a trace. references are as in [Evidence.References].
func (r Rules) Judge(t *trace.Trace, references ...*trace.Trace) Judgement {
	var j Judgement
	for _, invariant := range r.enabled() {
		e := &Evidence{Trace: t, rules: &r, references: references, invariant: invariant.Name}
		invariant.Check(e)
		for _, v := range e.violations {
			if v.Warning {
				j.Warnings = append(j.Warnings, v)
				continue
			}
			j.Violations = append(j.Violations, v)
			j.compared = j.compared || e.compared
		}
		if e.judged {
			j.Judged = append(j.Judged, invariant.Name)
		}
		j.awaited = max(j.awaited, e.awaited)
	}
	return j
}

// enabled puts the user's invariants first: they know best what went wrong.
func (r *Rules) enabled() []Invariant {
	return slices.DeleteFunc(slices.Concat(r.Invariants, Builtin()), func(i Invariant) bool {
		return slices.Contains(r.Skip, i.Name)
	})
}
