package properties

import (
	"maps"
	"net/http"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/watch"

	"github.com/squall/squall/properties/internal/history"
	"github.com/squall/squall/properties/internal/outcome"
	"github.com/squall/squall/sim/trace"
)

// An operator that is held up for longer may rightly run into a timeout of its own.
const invisibleDelay = 30 * time.Second

func checkSameOutcome(e *Evidence) {
	h := e.history()
	if h.Heal() == nil || !h.Settled() {
		return
	}
	pairs := e.pairs()
	if len(pairs) == 0 || !faultsWithinBudget(h, e.rules.faultBudget()) {
		return
	}
	ignored, heldUp := pathIgnorer(e.rules.IgnoreFields), longestHoldUp(h) > invisibleDelay
	for _, pair := range pairs {
		if pair.Shaken() || heldUp && pair.Failed() {
			continue
		}
		e.Judged()
		if d := pair.Deviation(pairs, ignored); d != nil {
			if !e.Await(e.Deadline() + pair.Needs()) {
				e.Violate(d.Cause, append(pair.Edits(), pair.Subject.Created(), e.lastFault(), d.Write), "%s without the faults", d.Text)
			}
		} else if !heldUp {
			judgeRepeatedWork(e, pair)
		}
	}
}

// faultsWithinBudget reports whether a program could have retried its way past every
// failed request. The libraries retry their own for ever.
func faultsWithinBudget(h *history.History, budget int) bool {
	for _, x := range h.Exchanges {
		if x.Response == nil || x.Response.Reply.Fault == "" || x.Response.Reply.OK() || history.Bookkeeping(x.Ref) || x.Source == "" && x.Reconcile == 0 {
			continue
		}
		code := x.Response.Reply.Code
		passing := []int{http.StatusRequestTimeout, http.StatusConflict, http.StatusGone, http.StatusTooManyRequests}
		if budget--; budget < 0 || code/100 == 4 && !slices.Contains(passing, code) {
			return false
		}
	}
	return true
}

// longestHoldUp is the longest that a program waited for a reply, an event, a retry,
// or its own return from a pause or a crash.
func longestHoldUp(h *history.History) time.Duration {
	var longest time.Duration
	failingSince := map[requestIdentity]time.Duration{}
	for _, x := range h.Exchanges {
		if x.Response == nil || x.Response.At-x.Request.At <= longest && len(failingSince) == 0 && !x.Failed() {
			continue
		}
		identity := identifyRequest(x.Request)
		since, failing := failingSince[identity]
		if !failing {
			since = x.Request.At
		}
		longest = max(longest, x.Response.At+x.Response.Reply.RetryAfter-since)
		if delete(failingSince, identity); x.Failed() {
			failingSince[identity] = since
		}
	}
	for _, delivery := range h.All(trace.Delivery) {
		write, opened := h.WriteOf(delivery.Change.Version), h.Sent(delivery)
		if write != nil && delivery.Change.Type != watch.Bookmark {
			longest = max(longest, delivery.At-max(write.At, opened.At))
		}
	}
	away := map[string]time.Duration{}
	for _, event := range h.All(trace.Process) {
		since, wasAway := away[event.Process]
		delete(away, event.Process)
		switch {
		case event.Name != trace.ProcessStarted && event.Name != trace.ProcessResumed:
			away[event.Process] = event.At
		case wasAway && h.IsOperator(event.Process):
			longest = max(longest, event.At-since)
		}
	}
	return longest
}

// judgeRepeatedWork finds a child that was deleted and made again on the way to the
// same end, such as a job that ran twice.
func judgeRepeatedWork(e *Evidence, pair outcome.Pair) {
	if pair.Subject.Doomed != nil || pair.Reborn() || len(pair.Edits()) > 0 {
		return
	}
	h, made := e.history(), childrenByRole(pair.Side)
	for _, role := range slices.Sorted(maps.Keys(made)) {
		children, most := made[role], 0
		if len(children) < 2 {
			continue
		}
		for _, reference := range pair.References {
			most = max(most, len(childrenByRole(reference)[role]))
		}
		if most == 0 || len(children) <= most || slices.ContainsFunc(pair.References, outcome.Side.Failed) {
			continue
		}
		// One made beside its siblings is a duplicate, which has its own invariant.
		extra := children[most].Created()
		if !pair.Witnessed(extra) || len(liveSiblings(h, children, most)) >= most {
			continue
		}
		// Starting again is a fair answer to a create that failed.
		refused := slices.ContainsFunc(h.Exchanges, func(x *history.Exchange) bool {
			return x.Verb == "create" && x.Failed() && x.Request.Seq < extra.Seq && !history.Bookkeeping(x.Ref)
		})
		e.judge(!refused, "again "+history.Origin(extra), []*trace.Event{children[0].Created(), children[0].Doomed, lastFaultBefore(h, extra), extra},
			"%s made %d %s of one role for %s, against %d without the faults", h.Who(extra.Process), len(children), children[0].Resource, pair.Subject.Ref, most)
	}
}
