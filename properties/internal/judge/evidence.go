package judge

import (
	"fmt"
	"slices"
	"time"

	"github.com/squall/squall/internal/history"
	"github.com/squall/squall/properties/internal/judge/outcome"
	"github.com/squall/squall/sim/trace"
)

// Invariant is a rule about a run.
type Invariant struct {
	Name, Summary string
	// Advice is the usual cause and its fix, in one line for the end of a story.
	Advice string
	Check  func(*Evidence)
	// Against is the reference that a comparison needs, beside those that every run has.
	Against *Reference
	// Harmful marks an invariant whose violation can leave an object in a bad state, and
	// Symptom one that judges such a state. A symptom that follows harm is the same bug.
	Harmful, Symptom bool
	// Restates names an earlier invariant whose violation with the same cause is the same bug.
	Restates string
}

// Evidence is what one invariant gets to judge, and takes its findings.
type Evidence struct {
	Trace *trace.Trace
	Rules *Rules

	invariant string
	analysis  *analysis

	violations  []trace.Violation
	abstentions []string
	judged      bool
	// compared is the reference that the invariant asked for, if any.
	compared *Reference
	awaited  time.Duration
	// provisional is set for a goal that holds now, in a run that cannot last until its deadline.
	provisional bool
}

// NewEvidence returns the evidence of one trace, with no reference, under the default rules.
func NewEvidence(t *trace.Trace) *Evidence {
	rules := Rules{}.WithDefaults()
	return &Evidence{Trace: t, Rules: &rules, analysis: &analysis{Runs: Runs{Trace: t}}}
}

// Judged notes that the run gave the invariant something to judge.
func (e *Evidence) Judged() { e.judged = true }

// Abstain notes that there was something to judge, and why it could not be. Unless it
// also finds fault, the invariant then does not count as judged. Reasons are counted
// over many runs, so they hold no names or times.
func (e *Evidence) Abstain(reasons ...string) {
	for _, reason := range reasons {
		if !slices.Contains(e.abstentions, reason) {
			e.abstentions = append(e.abstentions, reason)
		}
	}
}

// Provisional notes that a goal holds now, in a run that cannot last until its deadline.
func (e *Evidence) Provisional() {
	e.provisional = true
	e.Abstain("a run in real time cannot follow a goal to its deadline")
}

// Await reports whether the run has yet to reach the given time, and if so asks for it to go on.
func (e *Evidence) Await(until time.Duration) bool {
	if e.Trace.Duration() >= until {
		return false
	}
	e.awaited = max(e.awaited, until)
	return true
}

// Deadline is the time by which the world must have converged.
func (e *Evidence) Deadline() time.Duration { return e.History().HealedAt() + e.Rules.Deadline }

// Violate records a violation. story has the events that explain it; nil ones are skipped.
func (e *Evidence) Violate(cause string, story []*trace.Event, format string, args ...any) {
	e.Judge(true, cause, story, format, args...)
}

// Warn is like [Evidence.Violate] for behaviour that may be intended.
func (e *Evidence) Warn(cause string, story []*trace.Event, format string, args ...any) {
	e.Judge(false, cause, story, format, args...)
}

// Judge records a violation if the behaviour cannot be intended, and else a warning.
// It keeps the first for each cause: a storm repeats it many times.
func (e *Evidence) Judge(certain bool, cause string, story []*trace.Event, format string, args ...any) {
	if e.Recorded(!certain, cause) {
		return
	}
	violation := trace.Violation{Invariant: e.invariant, Message: fmt.Sprintf(format, args...), Cause: withoutLines(cause), Warning: !certain}
	for _, event := range story {
		if event != nil {
			violation.Events = append(violation.Events, event.Seq)
		}
	}
	slices.Sort(violation.Events)
	violation.Events = slices.Compact(violation.Events)
	e.violations = append(e.violations, violation)
}

// Recorded reports whether a cause already has a warning, or a violation.
func (e *Evidence) Recorded(warning bool, cause string) bool {
	return slices.ContainsFunc(e.violations, func(v trace.Violation) bool { return v.Warning == warning && v.Cause == withoutLines(cause) })
}

// analysis is worked out on demand, and shared by the invariants of one judgement.
type analysis struct {
	Runs
	history *history.History
	run     *outcome.Run
	reader  *outcome.Reader
	mask    func(string) string

	pairs    []outcome.Pair
	unpaired []string
	paired   bool
}

// History indexes the trace.
func (e *Evidence) History() *history.History {
	if e.analysis.history == nil {
		e.analysis.history = history.New(e.Trace)
	}
	return e.analysis.history
}

// Run is the history with what came into it from outside.
func (e *Evidence) Run() *outcome.Run {
	if e.analysis.run == nil {
		e.analysis.run = outcome.NewRun(e.History())
	}
	return e.analysis.run
}

// References returns the runs of one reference, and makes the invariant a comparison,
// whose violations need confirming. There are none if the reference does not apply.
func (e *Evidence) References(reference *Reference) []*outcome.Run {
	e.compared = reference
	return e.Consult(reference)
}

// Consult is like [Evidence.References] for runs that can only excuse, and so need no confirming.
func (e *Evidence) Consult(reference *Reference) []*outcome.Run {
	return e.analysis.References[reference]
}

// Reader reads statuses in the light of the healthy runs.
func (e *Evidence) Reader() *outcome.Reader {
	if a := e.analysis; a.reader == nil {
		healthy := a.References[Healthy]
		if healthy == nil && !slices.ContainsFunc(a.References[WithoutFaults], (*outcome.Run).Disrupted) {
			healthy = a.References[WithoutFaults]
		}
		a.reader = outcome.NewReader(e.Rules.Failures, healthy)
	}
	return e.analysis.reader
}

// Pairs returns the user's objects that can be compared with the runs of
// [WithoutFaults], and abstains for those that cannot.
func (e *Evidence) Pairs() []outcome.Pair {
	a := e.analysis
	if references := e.References(WithoutFaults); len(references) > 0 && !a.paired {
		a.paired = true
		a.pairs, a.unpaired = outcome.Pairs(e.Run(), references, e.Reader())
	} else if len(references) == 0 && slices.ContainsFunc(e.History().All(trace.Fault), history.Invisible) {
		e.Abstain("the trace came without its reference")
	}
	e.Abstain(a.unpaired...)
	return a.pairs
}

// Survivors is like [Evidence.Pairs] for a reference that came to the same objects by another road.
func (e *Evidence) Survivors(reference *Reference) []outcome.Pair {
	references := e.References(reference)
	if len(references) == 0 || e.History().Heal() == nil {
		return nil
	}
	pairs, unpaired := outcome.Survivors(e.Run(), references, e.Reader())
	e.Abstain(unpaired...)
	return pairs
}

// LastFault returns the fault that a story about an end state should mention.
func (e *Evidence) LastFault() *trace.Event { return e.History().Last(trace.Fault) }

// Gist makes a cause of a program's own message, which may hold names and secrets.
func (e *Evidence) Gist(message string) string {
	if e.analysis.mask == nil {
		e.analysis.mask = e.Trace.Mask()
	}
	return e.History().Gist(e.analysis.mask(message))
}
