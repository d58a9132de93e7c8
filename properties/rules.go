package properties

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/squall/squall/internal/history"
	"github.com/squall/squall/properties/internal/invariants"
	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/properties/internal/judge/outcome"
	"github.com/squall/squall/properties/internal/play"
	"github.com/squall/squall/sim/trace"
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
	// Failures are the statuses that tell of a failure, each as a path and a value:
	// "status.phase=Broken", "status.conditions[Degraded].status=True". A * stands for any
	// text. The default goes by words such as Failed, unless a healthy run says them too.
	Failures []string
	// IgnoreFields are left out by the comparisons, with all that is under them:
	// "status.leader". A * stands for any text.
	IgnoreFields []string
	// IgnoreProbes are probe paths left out by no-stale-entries and bounded-growth,
	// with all that is under them: "Reconciler.recent". A * stands for any text.
	IgnoreProbes []string

	_ struct{} // Fields may be added.
}

// Flow declares that some pods must be able to open TCP connections to others.
type Flow struct {
	// From and To are labels that the pods must have.
	From, To map[string]string
	// Port is the port of To. 0 stands for an ephemeral port.
	Port int
	// Same lists labels whose values the two pods must share, such as the one that
	// names their application.
	Same []string
	// AcrossNamespaces also pairs pods of different namespaces.
	AcrossNamespaces bool
}

// Judge checks a trace. references are as in [Evidence.References].
func (r Rules) Judge(t *trace.Trace, references ...*trace.Trace) Judgement {
	return judgementOf(judge.Check(r.internal(), runsOf(t, references)))
}

// Outcome is [Rules.Judge] for a run that is over, with the verdict that a test would give.
// It blames no operator for what is not modelled, and its messages hold no Secret's value.
func (r Rules) Outcome(t *trace.Trace, references ...*trace.Trace) Outcome {
	return outcomeOf(play.Outcome{Trace: t, Judgement: judge.Judge(r.internal(), runsOf(t, references))})
}

func runsOf(t *trace.Trace, references []*trace.Trace) judge.Runs {
	runs := judge.Runs{Trace: t, References: map[*judge.Reference][]*outcome.Run{}}
	for _, reference := range references {
		runs.References[judge.WithoutFaults] = append(runs.References[judge.WithoutFaults], outcome.NewRun(history.New(reference)))
	}
	return runs
}

func (r Rules) internal() judge.Rules {
	rules := judge.Rules{
		Strict: r.Strict, Deadline: r.Deadline, Grace: r.Grace, Notice: r.Notice, Goal: asking(r.Goal),
		FaultBudget: r.FaultBudget, Failures: r.Failures, IgnoreFields: r.IgnoreFields, IgnoreProbes: r.IgnoreProbes,
	}
	for _, flow := range r.Flows {
		rules.Flows = append(rules.Flows, judge.Flow(flow))
	}
	var own []judge.Invariant
	for _, invariant := range r.Invariants {
		check := func(e *judge.Evidence) { invariant.Check(&Evidence{Trace: e.Trace, inner: e}) }
		own = append(own, judge.Invariant{Name: invariant.Name, Summary: invariant.Summary, Check: check, Harmful: true})
	}
	// The user's invariants come early, as they know best what went wrong. Only a crash
	// and an ignored retry hint, the first two built-in ones, explain more.
	rules.Invariants = slices.DeleteFunc(slices.Insert(invariants.All(), 2, own...), func(i judge.Invariant) bool { return slices.Contains(r.Skip, i.Name) })
	return rules
}

func (r Rules) check() error {
	var known []string
	for _, invariant := range slices.Concat(Builtin(), r.Invariants) {
		if invariant.Name == "" || invariant.Check == nil || slices.Contains(known, invariant.Name) {
			return fmt.Errorf("the invariant %q needs a Check and a name of its own", invariant.Name)
		}
		known = append(known, invariant.Name)
	}
	for _, failure := range r.Failures {
		if !strings.HasPrefix(failure, "status.") || !strings.Contains(failure, "=") {
			return fmt.Errorf("the list in Rules.Failures has %q, but takes a path and a value, such as status.phase=Failed", failure)
		}
	}
	return checkNames("invariant", r.Skip, known)
}
