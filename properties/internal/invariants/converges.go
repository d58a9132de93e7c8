package invariants

import (
	"slices"

	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/properties/internal/judge/outcome"
	"github.com/squall/squall/sim/trace"
)

func checkConverges(e *judge.Evidence) {
	if e.Rules.Goal != nil {
		checkGoalKept(e, "goal", e.Rules.Goal)
		return
	}
	h := e.History()
	if h.Heal() == nil {
		return
	}
	pairs := soundPairs(e)
	for _, pair := range pairs {
		e.Judged()
		switch shortfall, doubt := pair.Shortfall(pairs); {
		case doubt != "":
			e.Abstain(doubt)
		case shortfall == nil:
		case pair.Failed():
			e.Abstain("an object fell short of the reference, and its status tells of a failure")
		case !e.Await(e.Deadline() + pair.Needs()):
			e.Violate(shortfall.Cause, append(partingOf(pair), pair.Subject.Created(), e.LastFault(), shortfall.Write, h.Heal()),
				"%s after healing, %s without the faults", e.Rules.Deadline, shortfall.Text)
		}
	}
	checkComesToRest(e, pairs)
}

// checkComesToRest blames a busy world on the operator only if the same inputs let
// the references settle: a job that always restarts is busy by right.
func checkComesToRest(e *judge.Evidence, pairs []outcome.Pair) {
	h := e.History()
	busy := h.Last(trace.Busy)
	if busy == nil || h.Settled() {
		return
	}
	story := []*trace.Event{e.LastFault(), h.Heal(), busy}
	changed := slices.ContainsFunc(pairs, func(p outcome.Pair) bool { return p.Failed() || p.PodsDisrupted() })
	switch {
	case len(pairs) == 0 || len(pairs) < len(h.Subjects) || changed:
		e.Warn("busy", story, "the world did not settle after healing: %s", busy.Message)
	case !e.Await(e.Deadline()) && busy.At >= e.Deadline():
		e.Violate("busy", story, "%s after healing, the world had not settled as it does without the faults: %s", e.Rules.Deadline, busy.Message)
	}
}

// partingOf returns what a story about an end state needs beside it: the user's edits, the
// first fault, and the operator's last write to a child.
func partingOf(pair outcome.Pair) []*trace.Event {
	h, story := pair.Run.History, pair.Edits()
	var wrote *trace.Event
	for _, child := range pair.Family() {
		for _, write := range child.Writes {
			if h.IsOperator(write.Process) && (wrote == nil || write.Seq > wrote.Seq) {
				wrote = write
			}
		}
	}
	if faults := h.All(trace.Fault); len(faults) > 0 {
		story = append(story, faults[0])
	}
	return append(story, wrote)
}
