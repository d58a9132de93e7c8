package invariants

import (
	"slices"
	"time"

	"github.com/squall/squall/internal/history"
	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/properties/internal/judge/outcome"
	"github.com/squall/squall/sim/trace"
)

func checkNoOrphans(e *judge.Evidence) {
	h := e.History()
	if h.Heal() == nil {
		return
	}
	for _, subject := range h.Subjects {
		if namesakes := h.Namesakes(subject.Ref); namesakes[len(namesakes)-1].Gone == nil {
			continue // A namesake may have taken over what was left.
		}
		for _, o := range h.Family(subject) {
			e.Judged()
			// The garbage collector deals with what has an owner, as the user told it to.
			if o.Doomed == nil && o.Owner == nil {
				judgeOrphan(e, subject, o)
			}
		}
	}
	judgeOutsideSurplus(e, false)
	for _, pair := range soundPairs(e) {
		if pair.Subject.Doomed == nil {
			judgeLeftovers(e, pair)
		}
	}
}

func judgeOrphan(e *judge.Evidence, subject, orphan *history.Object) {
	h, references := e.History(), e.References(judge.WithoutFaults)
	// A policy may keep what a failed run leaves.
	certain := len(references) > 0 && !e.Reader().Failed(subject.Ref, subject.Latest())
	var needs time.Duration
	for _, reference := range references {
		took, cleaned := cleanedUpAfter(reference, subject.Ref, orphan.Resource)
		needs, certain = max(needs, took.Truncate(time.Minute)), certain && cleaned
	}
	if certain && e.Await(e.Deadline()+needs) || !certain && !h.IsOperator(orphan.Maker()) {
		return
	}
	story, text := []*trace.Event{orphan.Created(), subject.Doomed, subject.Gone}, ""
	if certain {
		story, text = append(story, e.LastFault()), ", though it is cleaned up without the faults"
	}
	e.Judge(certain, subject.Resource+" "+orphan.Resource, story, "%s outlived %s, for which it was made%s", orphan.Ref, subject.Ref, text)
}

// cleanedUpAfter reports whether a run made objects of a resource for a subject, and
// removed them all once that was deleted.
func cleanedUpAfter(run *outcome.Run, subject trace.Ref, resource string) (took time.Duration, cleaned bool) {
	for _, incarnation := range run.Namesakes(subject) {
		for _, o := range run.Family(incarnation) {
			if o.Resource != resource {
				continue
			}
			if o.Doomed == nil || incarnation.Gone == nil {
				return 0, false
			}
			took, cleaned = max(took, o.Doomed.At-incarnation.Doomed.At), cleaned || o.Doomed.Seq > incarnation.Doomed.Seq
		}
	}
	return took, cleaned
}

// judgeLeftovers finds a child of a live subject that the operator deletes in every
// reference, such as the claim of a member that was scaled away.
func judgeLeftovers(e *judge.Evidence, pair outcome.Pair) {
	for _, o := range pair.Family() {
		if o.Doomed != nil || slices.ContainsFunc(pair.References, func(r outcome.Side) bool { return !removedForGood(r, o.Ref) }) {
			continue
		}
		e.Judged()
		// Another child may have been removed in its place.
		spare := !slices.ContainsFunc(pair.References, func(r outcome.Side) bool { return countKept(r, o.Resource) >= countKept(pair.Side, o.Resource) })
		if spare && (pair.Failed() || pair.PodsDisrupted() || !pair.InStep()) {
			e.Abstain("a child was left after a failure, a pod fault or an edit that came at another point, and may be kept on purpose")
			continue
		}
		if !spare || e.Await(e.Deadline()+pair.Needs()) {
			continue
		}
		story := append(pair.Edits(), o.Created(), e.LastFault())
		e.Violate(pair.Subject.Resource+" "+o.Resource, story, "%s was left behind, though the operator deletes it without the faults", o.Ref)
	}
}

func removedForGood(side outcome.Side, ref trace.Ref) bool {
	o := side.Run.Named(ref, side.Run.End())
	return o != nil && o.Doomed != nil && side.Run.IsOperator(o.Doomed.Process) && side.Run.Subject(o) == side.Subject && !side.Failed()
}

func countKept(side outcome.Side, resource string) int {
	count := 0
	for _, o := range side.Family() {
		if o.Resource == resource && o.Doomed == nil {
			count++
		}
	}
	return count
}
