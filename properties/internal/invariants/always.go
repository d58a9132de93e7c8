package invariants

import (
	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/sim/trace"
)

// Always returns the check of a condition that must hold after every write.
func Always(name string, holds func(*judge.State) error) func(*judge.Evidence) {
	return func(e *judge.Evidence) {
		state := judge.NewState()
		for _, write := range e.History().All(trace.Write) {
			if !state.Apply(write.Change) {
				continue
			}
			if err := state.Ask(holds, e.Trace.Start.Add(write.At)); err != nil {
				e.Violate(name, []*trace.Event{write}, "%v", err)
				return
			}
		}
		if state.Found() {
			e.Judged()
		}
	}
}

// Eventually returns the check of one that must hold at the deadline, and after every later write.
func Eventually(name string, holds func(*judge.State) error) func(*judge.Evidence) {
	return func(e *judge.Evidence) { checkGoalKept(e, name, holds) }
}

func holdsAtEnd(e *judge.Evidence, holds func(*judge.State) error) bool {
	state := judge.NewState()
	for _, write := range e.History().All(trace.Write) {
		state.Apply(write.Change)
	}
	return state.Ask(holds, e.Trace.Start.Add(e.Trace.Duration())) == nil
}

func checkGoalKept(e *judge.Evidence, cause string, holds func(*judge.State) error) {
	deadline := e.Deadline()
	if e.Rules.RealTime && e.Rules.Deadline > judge.LongestRealQuiet && holdsAtEnd(e, holds) {
		e.Provisional()
		return
	}
	if e.Await(deadline) {
		return
	}
	e.Judged()
	state, writes := judge.NewState(), e.History().All(trace.Write)
	next := 0
	for ; next < len(writes) && writes[next].At <= deadline; next++ {
		state.Apply(writes[next].Change)
	}
	if err := state.Ask(holds, e.Trace.Start.Add(deadline)); err != nil {
		story := []*trace.Event{e.LastFault(), e.History().Heal()}
		for _, write := range writes[:next] {
			if state.Read(write.Change.Ref) {
				story = append(story[:2], write)
			}
		}
		e.Violate(cause, story, "%s after healing, %v", e.Rules.Deadline, err)
		return
	}
	for _, write := range writes[next:] {
		if !state.Apply(write.Change) {
			continue
		}
		if err := state.Ask(holds, e.Trace.Start.Add(write.At)); err != nil {
			e.Violate(cause, []*trace.Event{e.History().Heal(), write}, "the goal was reached and then lost: %v", err)
			return
		}
	}
}
