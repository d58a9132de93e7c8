package properties

import (
	"fmt"
	"slices"
	"time"

	"github.com/squall/squall/properties/internal/history"
	"github.com/squall/squall/properties/internal/outcome"
	"github.com/squall/squall/sim/trace"
)

// Invariant is a rule about a run. It sees only the trace.
type Invariant struct {
	// Name is lower-case with dashes, such as "retry-after".
	Name string
	// Summary says in one line when the invariant holds.
	Summary string
	// Check may be called several times as a run goes on, each time afresh.
	Check func(*Evidence)
}

// Evidence is what one [Invariant] gets to judge, and takes its findings.
type Evidence struct {
	Trace *trace.Trace

	rules      *Rules
	references []*trace.Trace
	invariant  string
	analysis   *traceAnalysis

	violations []trace.Violation
	judged     bool
	compared   bool
	awaited    time.Duration
	// provisional is set for a goal that holds now, in a run that cannot last until its deadline.
	provisional bool
}

// References returns runs of the same workload without the faults that should be
// invisible. Pod, node and user faults stay, as they change the outcome by right.
// There are none if this run is its own reference. There is one at first; a
// violation by an invariant that asked for them is judged again with several,
// under different seeds, so that what varies anyway can be masked.
func (e *Evidence) References() []*trace.Trace {
	e.compared = true
	return e.references
}

// Judged notes that the run gave the invariant something to judge.
func (e *Evidence) Judged() { e.judged = true }

// Await reports whether the run has yet to reach the given time, and if so asks
// for it to go on until then. An invariant about something that must happen by a
// deadline reports a violation only once Await(deadline) is false.
func (e *Evidence) Await(until time.Duration) bool {
	if e.Trace.Duration() >= until {
		return false
	}
	e.awaited = max(e.awaited, until)
	return true
}

// Deadline is the time by which the world must have converged: [Rules.Deadline]
// after the faults were healed, or after now if they have not been.
func (e *Evidence) Deadline() time.Duration {
	return e.history().HealedAt() + e.rules.deadline()
}

// Violate records a violation. cause is as in [trace.Violation]. story has the
// events that explain it, the latest being the one at fault; nil ones are skipped.
func (e *Evidence) Violate(cause string, story []*trace.Event, format string, args ...any) {
	e.record(false, cause, story, fmt.Sprintf(format, args...))
}

// Warn is like [Evidence.Violate] for behaviour that may be intended.
func (e *Evidence) Warn(cause string, story []*trace.Event, format string, args ...any) {
	e.record(true, cause, story, fmt.Sprintf(format, args...))
}

// record keeps the first finding for each cause: a storm repeats it many times.
func (e *Evidence) record(warning bool, cause string, story []*trace.Event, message string) {
	e.judged = true
	if e.recorded(warning, cause) {
		return
	}
	violation := trace.Violation{Invariant: e.invariant, Message: message, Cause: cause, Warning: warning}
	for _, event := range story {
		if event != nil {
			violation.Events = append(violation.Events, event.Seq)
		}
	}
	slices.Sort(violation.Events)
	violation.Events = slices.Compact(violation.Events)
	e.violations = append(e.violations, violation)
}

func (e *Evidence) recorded(warning bool, cause string) bool {
	return slices.ContainsFunc(e.violations, func(v trace.Violation) bool { return v.Cause == cause && v.Warning == warning })
}

// judge records a violation if the behaviour cannot be intended, and else a warning.
func (e *Evidence) judge(certain bool, cause string, story []*trace.Event, format string, args ...any) {
	e.record(!certain, cause, story, fmt.Sprintf(format, args...))
}

// roughly rounds a duration for a message.
func roughly(d time.Duration) time.Duration {
	switch {
	case d >= time.Minute:
		return d.Round(time.Second)
	case d >= time.Second:
		return d.Round(100 * time.Millisecond)
	default:
		return d.Round(time.Millisecond)
	}
}

// traceAnalysis is worked out on demand and shared by the invariants of one judgement.
type traceAnalysis struct {
	history    *history.History
	references []*outcome.Run
	pairs      []outcome.Pair
	paired     bool
}

func (e *Evidence) history() *history.History {
	if e.analysis.history == nil {
		e.analysis.history = history.New(e.Trace)
	}
	return e.analysis.history
}

func (e *Evidence) referenceRuns() []*outcome.Run {
	if references := e.References(); e.analysis.references == nil {
		for _, reference := range references {
			e.analysis.references = append(e.analysis.references, outcome.NewRun(history.New(reference)))
		}
	}
	return e.analysis.references
}

// pairs returns the user's objects that can be compared with the reference runs.
func (e *Evidence) pairs() []outcome.Pair {
	if references := e.referenceRuns(); len(references) > 0 && !e.analysis.paired {
		e.analysis.pairs, e.analysis.paired = outcome.Pairs(outcome.NewRun(e.history()), references), true
	}
	return e.analysis.pairs
}

// lastFault returns the fault that a story about an end state should mention.
func (e *Evidence) lastFault() *trace.Event { return e.history().Last(trace.Fault) }
