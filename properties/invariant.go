package properties

import (
	"time"

	"github.com/squall/squall/properties/internal/invariants"
	"github.com/squall/squall/properties/internal/judge"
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

// Builtin returns the built-in invariants, the most telling first.
func Builtin() []Invariant {
	var all []Invariant
	for _, builtin := range invariants.All() {
		all = append(all, public(builtin.Name, builtin.Summary, builtin.Check))
	}
	return all
}

// Always returns an invariant that must hold after every write. holds returns
// what is wrong, or nil. It must depend on the [State] alone: it is not called
// for a write to a resource that it did not read.
func Always(name string, holds func(*State) error) Invariant {
	return public(name, "Holds after every write.", invariants.Always(name, asking(holds)))
}

// Eventually returns an invariant that must hold at [Evidence.Deadline] and after
// every later write. holds is as for [Always].
func Eventually(name string, holds func(*State) error) Invariant {
	return public(name, "Holds by the deadline, and from then on.", invariants.Eventually(name, asking(holds)))
}

func public(name, summary string, check func(*judge.Evidence)) Invariant {
	return Invariant{Name: name, Summary: summary, Check: func(e *Evidence) { check(e.judging()) }}
}

// Evidence is what one [Invariant] gets to judge, and takes its findings.
type Evidence struct {
	Trace *trace.Trace

	inner *judge.Evidence
	_     [0]func() // It cannot be compared, so that it can gain any field.
}

// judging also serves an Evidence that a test made by hand.
func (e *Evidence) judging() *judge.Evidence {
	if e.inner == nil {
		e.inner = judge.NewEvidence(e.Trace)
	}
	return e.inner
}

// References returns runs of the same workload without the faults that should be
// invisible. Pod, node and user faults stay, as they change the outcome by right.
// There are none if this run is its own reference. A violation by an invariant that
// asked for them is judged again with more, under different seeds, so that what
// varies anyway can be masked. It fails the run only once a replay has shown it again.
func (e *Evidence) References() []*trace.Trace {
	var traces []*trace.Trace
	for _, run := range e.judging().References(judge.WithoutFaults) {
		traces = append(traces, run.Trace)
	}
	return traces
}

// Judged notes that the run gave the invariant something to judge.
func (e *Evidence) Judged() { e.judging().Judged() }

// Abstain notes that there was something to judge, and why it could not be. Unless it
// also finds fault, the invariant then does not count as judged. Summaries count each
// reason over many runs, so it should hold no names or times.
func (e *Evidence) Abstain(reason string) { e.judging().Abstain(reason) }

// Await reports whether the run has yet to reach the given time, and if so asks
// for it to go on until then. An invariant about something that must happen by a
// deadline reports a violation only once Await(deadline) is false.
func (e *Evidence) Await(until time.Duration) bool { return e.judging().Await(until) }

// Deadline is the time by which the world must have converged: [Rules.Deadline]
// after the faults were healed, or after now if they have not been.
func (e *Evidence) Deadline() time.Duration { return e.judging().Deadline() }

// Violate records a violation. cause is as in [trace.Violation]. story has the
// events that explain it, the latest being the one at fault; nil ones are skipped.
func (e *Evidence) Violate(cause string, story []*trace.Event, format string, args ...any) {
	e.judging().Violate(cause, story, format, args...)
}

// Warn is like [Evidence.Violate] for behaviour that may be intended.
func (e *Evidence) Warn(cause string, story []*trace.Event, format string, args ...any) {
	e.judging().Warn(cause, story, format, args...)
}
