package invariants

import (
	"fmt"
	"maps"
	"net/http"
	"slices"

	"github.com/squall/squall/internal/history"
	"github.com/squall/squall/internal/text/words"
	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/sim/trace"
)

// invalidWrite is one write that an operator keeps sending.
type invalidWrite struct {
	ref   trace.Ref
	where string
}

func checkWritesAreValid(e *judge.Evidence) {
	h := e.History()
	var order []invalidWrite
	refusals := map[invalidWrite][]*trace.Event{}
	for _, x := range h.Exchanges {
		if !x.Mutates() || x.Response == nil || !h.IsOperator(x.Process) || history.Bookkeeping(x.Ref) {
			continue
		}
		e.Judged()
		write := invalidWrite{x.Ref, history.Where(x.Call)}
		switch reply := x.Response.Reply; {
		case reply.Code == http.StatusUnprocessableEntity && reply.Fault == "":
			if !slices.Contains(order, write) {
				order = append(order, write)
			}
			refusals[write] = append(refusals[write], x.Response)
		case reply.OK() && x.Verb == "delete":
			// Making the object anew is the answer to a field that cannot change.
			maps.DeleteFunc(refusals, func(other invalidWrite, _ []*trace.Event) bool { return other.ref == x.Ref })
		case reply.OK():
			delete(refusals, write)
		}
	}
	for _, write := range order {
		if len(refusals[write]) > 0 && h.Heal() != nil {
			judgeInvalidWrite(e, refusals[write])
		}
	}
}

func judgeInvalidWrite(e *judge.Evidence, refusals []*trace.Event) {
	h, first, last := e.History(), refusals[0], refusals[len(refusals)-1]
	subject := h.Guess(last.Call.Ref, last.Call.Labels, last.Seq)
	cause, story := history.Where(last.Call), []*trace.Event{h.Sent(first), first, last}
	if subject != nil {
		story = append(story, subject.Created())
	}
	message := fmt.Sprintf("the server refused %s as invalid %s: %s", last.Call, words.Count(len(refusals), "time"), last.Reply.Message)
	switch {
	case goesOnFailing(e, refusals):
		judgePersistentFailure(e, subject, first, last, cause, story, message)
	case subject != nil && subject.Doomed != nil, len(refusals) >= persistentFailures && nextRetry(refusals) >= h.Duration():
	case !slices.ContainsFunc(h.All(trace.Write), func(write *trace.Event) bool {
		return write.Seq > last.Seq && (write.Change.Ref == last.Call.Ref || write.Process == trace.User)
	}):
		// It gave up. That may be right, but the write was never made.
		e.Warn(cause, story, "%s", message)
	}
}
