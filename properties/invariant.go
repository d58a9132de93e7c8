package properties

import (
	"fmt"
	"time"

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

	violations []trace.Violation
	judged     bool
	compared   bool
	awaited    time.Duration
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
	healed := e.Trace.Duration()
	for phase := range e.Trace.Of(trace.Phase) {
		if phase.Name == trace.PhaseHeal {
			healed = phase.At
		}
	}
	return healed + e.rules.deadline()
}

// Violate records a violation. cause is as in [trace.Violation]. story has the
// events that explain it, ending with the one at fault; nil ones are skipped.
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
	for _, known := range e.violations {
		if known.Cause == cause && known.Warning == warning {
			return
		}
	}
	violation := trace.Violation{Invariant: e.invariant, Message: message, Cause: cause, Warning: warning}
	for _, event := range story {
		if event != nil {
			violation.Events = append(violation.Events, event.Seq)
		}
	}
	e.violations = append(e.violations, violation)
}
