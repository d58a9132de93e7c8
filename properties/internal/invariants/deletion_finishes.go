package invariants

import (
	"maps"
	"slices"

	"github.com/squall/squall/internal/history"
	"github.com/squall/squall/internal/history/fields"
	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/properties/internal/judge/outcome"
	"github.com/squall/squall/sim/trace"
)

// checkDeletionFinishes judges the objects that hold a finalizer. A namespace or an
// owner that waits for one of them is a symptom.
func checkDeletionFinishes(e *judge.Evidence) {
	h := e.History()
	for _, o := range h.Objects {
		if o.Doomed == nil || o.Doomed == o.Gone {
			continue
		}
		e.Judged()
		if o.Gone != nil {
			continue
		}
		if waitsForOutsider(h, o) {
			e.Abstain("a deletion waits for another writer's finalizer")
			continue
		}
		for _, finalizer := range o.Latest().GetFinalizers() {
			if author := o.FinalizerAuthor(finalizer); h.IsOperator(author.Process) || author == o.Created() && o == h.Subject(o) {
				judgeHeldDeletion(e, o, finalizer, author)
			}
		}
	}
}

func waitsForOutsider(h *history.History, o *history.Object) bool {
	held := func(o *history.Object) bool { return outcome.HeldByOutsider(h, o) }
	subject := h.Subject(o)
	return held(o) || subject != nil && (held(subject) || slices.ContainsFunc(h.Family(subject), held))
}

func judgeHeldDeletion(e *judge.Evidence, o *history.Object, finalizer string, author *trace.Event) {
	h := e.History()
	due := max(e.Deadline(), o.Doomed.At+e.Rules.Deadline)
	if grace := o.Latest().GetDeletionGracePeriodSeconds(); grace != nil && *grace > 0 {
		due = max(due, o.Latest().GetDeletionTimestamp().Sub(h.Start)+e.Rules.Deadline)
	}
	if e.Await(due) {
		return
	}
	subject := h.Subject(o)
	// A finalizer may be there to protect what is in use.
	inUse := subject != nil && subject.Doomed == nil || referredTo(h, o)
	cause, refusal := finalizer, lastRefusal(h, o)
	if refusal != nil && refusal[1].Reply.Fault == "" && refusal[1].At > h.HealedAt() {
		cause += " " + history.Where(refusal[0].Call)
	}
	e.Judge(h.IsOperator(author.Process) && !inUse, cause, append([]*trace.Event{author, o.Doomed}, refusal...),
		"%s is still held by the finalizer %s, %s after it was deleted", o.Ref, finalizer, roughly(h.Duration()-o.Doomed.At))
}

// referredTo reports whether a user's object of another resource, which is not being
// deleted, names o in its spec or labels.
func referredTo(h *history.History, o *history.Object) bool {
	return slices.ContainsFunc(h.Subjects, func(other *history.Object) bool {
		if other.Resource == o.Resource || o.Namespace != "" && other.Namespace != o.Namespace || other.Gone != nil {
			return false
		}
		names := slices.Contains(slices.Collect(maps.Values(fields.Of(other.Latest(), "spec"))), o.Name) ||
			slices.Contains(slices.Collect(maps.Values(other.Latest().GetLabels())), o.Name)
		// One that is itself held is judged on its own.
		return names && (other.Doomed == nil || other.Doomed.Seq < o.Doomed.Seq || o.Namespace == "")
	})
}

// lastRefusal returns the operators' last failed request in o's namespace since its
// deletion began, and the reply.
func lastRefusal(h *history.History, o *history.Object) []*trace.Event {
	for _, x := range slices.Backward(h.Exchanges) {
		if x.Request.Seq < o.Doomed.Seq {
			break
		}
		if x.Failed() && x.Namespace == o.Namespace && !history.Bookkeeping(x.Ref) && h.IsOperator(x.Process) {
			return []*trace.Event{x.Request, x.Response}
		}
	}
	return nil
}
