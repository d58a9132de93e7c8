package properties

import (
	"cmp"
	"slices"
	"time"

	"github.com/squall/squall/internal/glob"
	"github.com/squall/squall/sim/trace"
)

const (
	// controller-runtime's back-off tops out at 1000s, and one such wait may begin
	// just before the faults are healed.
	defaultDeadline = 20 * time.Minute
	// Long enough for a cache that expires its entries hourly.
	defaultGrace = 65 * time.Minute
	// A Deployment gives its pods ten minutes to start.
	defaultNotice = 11 * time.Minute
	// Three attempts is the least that a retry loop commonly makes.
	defaultFaultBudget = 2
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
	// Notice is how long a pod may be dead or unable to start before its owner must
	// show it. The default is 11 minutes.
	Notice time.Duration
	// Goal is the state that converges requires: it returns nil once that is
	// reached. The default is the phases, conditions and children of the reference run.
	Goal func(*State) error
	// Flows are the connections that reachable requires.
	Flows []Flow
	// FaultBudget is how many of the operator's requests may fail before
	// same-outcome accepts that its retries ran out. The default is 2.
	FaultBudget int
	// IgnoreFields are left out by same-outcome, with all that is under them:
	// "status.leader". A * stands for any text.
	IgnoreFields []string
	// IgnoreProbes are probe paths left out by no-stale-entries and bounded-growth,
	// with all that is under them: "Reconciler.recent". A * stands for any text.
	IgnoreProbes []string

	realTime bool
}

func (r *Rules) deadline() time.Duration { return cmp.Or(r.Deadline, defaultDeadline) }
func (r *Rules) grace() time.Duration    { return cmp.Or(r.Grace, defaultGrace) }
func (r *Rules) notice() time.Duration   { return cmp.Or(r.Notice, defaultNotice) }
func (r *Rules) faultBudget() int        { return cmp.Or(r.FaultBudget, defaultFaultBudget) }

func (r *Rules) strict(call *trace.Call) bool {
	return slices.ContainsFunc(r.Strict, func(m trace.Match) bool { return m.Call(call) })
}

// pathIgnorer reports whether a path is, or is under, one of the patterns.
func pathIgnorer(patterns []string) func(path string) bool {
	var wider []string
	for _, pattern := range patterns {
		wider = append(wider, pattern, pattern+".*", pattern+"[*", pattern+":*")
	}
	return func(path string) bool {
		return slices.ContainsFunc(wider, func(pattern string) bool { return glob.Match(pattern, path) })
	}
}

// Judgement is what the invariants made of one trace.
type Judgement struct {
	// Violations are in the order of the invariants, which puts causes before symptoms.
	Violations []trace.Violation
	Warnings   []trace.Violation
	// Judged names the invariants that had something to judge.
	Judged []string

	// awaited is how long the run must last for every invariant to decide.
	awaited time.Duration
	// undecided names the invariants that wait for it.
	undecided []string
	// provisional names the goals that hold now, but whose deadline real time cannot reach.
	provisional []string
	// compared is true if a violation rests on a reference run.
	compared bool
}

// Judge checks a trace. references are as in [Evidence.References].
func (r Rules) Judge(t *trace.Trace, references ...*trace.Trace) Judgement {
	var j Judgement
	analysis := &traceAnalysis{}
	for _, invariant := range r.enabled() {
		e := &Evidence{Trace: t, rules: &r, references: references, invariant: invariant.Name, analysis: analysis}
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
		if e.provisional {
			j.provisional = append(j.provisional, invariant.Name)
		}
		if e.awaited > 0 {
			j.undecided = append(j.undecided, invariant.Name)
		}
		j.awaited = max(j.awaited, e.awaited)
	}
	return j
}

// enabled puts the user's invariants early, as they know best what went wrong. Only a
// crash and an ignored retry hint, the first two built-in ones, explain more.
func (r *Rules) enabled() []Invariant {
	return slices.DeleteFunc(slices.Insert(Builtin(), 2, r.Invariants...), func(i Invariant) bool {
		return slices.Contains(r.Skip, i.Name)
	})
}
