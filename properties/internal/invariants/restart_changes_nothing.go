package invariants

import (
	"slices"
	"time"

	"github.com/squall/squall/faults"
	"github.com/squall/squall/internal/history"
	"github.com/squall/squall/internal/levers"
	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/properties/internal/judge/outcome"
	"github.com/squall/squall/scenarios"
	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/trace"
)

// restarted kills every operator once the run is at rest. A run that only creates
// objects under invisible faults is left out: its reference shows all that a restart would.
var restarted = &judge.Reference{
	Name:    "restarted",
	Caption: "after a restart",
	Derive: func(s scenarios.Scenario) (scenarios.Scenario, bool) {
		onlyCreates := !slices.ContainsFunc(s.Steps, func(step scenarios.Step) bool { return step.Apply == "" })
		return s, len(s.Faults) == 0 || !onlyCreates || slices.ContainsFunc(s.Faults, faults.Fault.Visible)
	},
	Continue: func(w *sim.World) {
		l := levers.Of(w)
		for _, operator := range l.Running(trace.RoleOperator) {
			l.Crash(operator, time.Second)
		}
		_ = l.SettleWithin(judge.DefaultDeadline) // The trace has the error.
	},
}

// A repair that takes longer was not the answer to a watch event.
const promptRepair = 10 * time.Second

func checkRestartChangesNothing(e *judge.Evidence) {
	h := e.History()
	warnOfSlowRepairs(e)
	for _, after := range e.References(restarted) {
		if len(h.Subjects) == 0 {
			return
		}
		if !h.Settled() {
			e.Abstain("the world was not at rest")
			return
		}
		e.Judged()
		d, certain := outcome.AcrossRestart(e.Run(), after, pathIgnorer(e.Rules.IgnoreFields))
		// The operator's timers get their chance first.
		if d == nil || e.Await(e.Deadline()) {
			return
		}
		// Whatever another writer did to the child, the bug is that the operator did not hear of it.
		if d.Write != nil && h.IsOutsider(d.Write.Process) && h.Subject(h.ByUID(d.Write.Change.UID)) != h.ByUID(d.Write.Change.UID) {
			d.Cause = d.Write.Change.Resource + " not watched"
		}
		e.Judge(certain && !slices.ContainsFunc(h.Subjects, e.Run().LostUnseen), d.Cause, []*trace.Event{lastDisturbance(h), e.LastFault(), d.Write, h.Last(trace.Settled)},
			"after %s at rest, a restart made the operator %s", roughly(h.Duration()-h.HealedAt()), d.Text)
	}
}

func lastDisturbance(h *history.History) *trace.Event {
	for _, write := range slices.Backward(h.All(trace.Write)) {
		if h.IsOutsider(write.Process) {
			return write
		}
	}
	return nil
}

// warnOfSlowRepairs finds a change to a child, or to what an object refers to, that the
// operator was never told of and put right only on a later pass.
func warnOfSlowRepairs(e *judge.Evidence) {
	h := e.History()
	change := lastDisturbance(h)
	if change == nil || history.OnlyMarks(change.Change) || slices.ContainsFunc(h.All(trace.Fault), history.Invisible) {
		return
	}
	changed := h.ByUID(change.Change.UID)
	if h.Subject(changed) == changed && (!history.Supporting(changed.Ref) || change == changed.Created()) {
		return
	}
	for _, write := range h.All(trace.Write) {
		if write.Seq < change.Seq || !h.IsOperator(write.Process) || history.Bookkeeping(write.Change.Ref) {
			continue
		}
		if delay := write.At - change.At; delay > promptRepair && (h.Subject(changed) == changed || write.Change.Ref == changed.Ref) && changed.Resource != "pods" {
			e.Warn("late "+changed.Resource, []*trace.Event{change, h.Sent(write), write},
				"%s answered a change to %s only after %s, when a timer woke it", h.Who(write.Process), changed.Ref, roughly(delay))
		}
		return
	}
}
