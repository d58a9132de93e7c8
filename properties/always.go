package properties

import (
	"github.com/squall/squall/sim/trace"
)

// Always returns an invariant that must hold after every write. holds returns
// what is wrong, or nil. It must depend on the [State] alone: it is not called
// for a write to a resource that it did not read.
func Always(name string, holds func(*State) error) Invariant {
	return Invariant{Name: name, Summary: "Holds after every write.", Check: func(e *Evidence) {
		state := newEmptyState()
		for _, write := range e.history().All(trace.Write) {
			if !state.apply(write.Change) {
				continue
			}
			if err := state.ask(holds, e.Trace.Start.Add(write.At)); err != nil {
				e.Violate(name, []*trace.Event{write}, "%v", err)
				return
			}
		}
		if state.found {
			e.Judged()
		}
	}}
}

// Eventually returns an invariant that must hold at [Evidence.Deadline] and after
// every later write. holds is as for [Always].
func Eventually(name string, holds func(*State) error) Invariant {
	return Invariant{Name: name, Summary: "Holds by the deadline, and from then on.", Check: func(e *Evidence) {
		checkGoalKept(e, name, holds)
	}}
}

func checkGoalKept(e *Evidence, cause string, holds func(*State) error) {
	deadline := e.Deadline()
	if e.rules.realTime && e.rules.deadline() > longestRealQuiet && holdsAtEnd(e, holds) {
		e.provisional = true
		return
	}
	if e.Await(deadline) {
		return
	}
	e.Judged()
	state, writes := newEmptyState(), e.history().All(trace.Write)
	next := 0
	for ; next < len(writes) && writes[next].At <= deadline; next++ {
		state.apply(writes[next].Change)
	}
	if err := state.ask(holds, e.Trace.Start.Add(deadline)); err != nil {
		story := []*trace.Event{e.lastFault(), e.history().Heal()}
		for _, write := range writes[:next] {
			if state.read[write.Change.Resource] || state.read[write.Change.Resource+"."+write.Change.Group] {
				story = append(story[:2], write)
			}
		}
		e.Violate(cause, story, "%s after healing, %v", e.rules.deadline(), err)
		return
	}
	for _, write := range writes[next:] {
		if !state.apply(write.Change) {
			continue
		}
		if err := state.ask(holds, e.Trace.Start.Add(write.At)); err != nil {
			e.Violate(cause, []*trace.Event{e.history().Heal(), write}, "the goal was reached and then lost: %v", err)
			return
		}
	}
}
