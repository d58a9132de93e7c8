package invariants

import (
	"maps"
	"net/http"
	"slices"
	"time"

	"github.com/squall/squall/internal/history"
	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/properties/internal/judge/outcome"
	"github.com/squall/squall/sim/trace"
)

// An operator that is held up for longer may rightly run into a timeout of its own.
const invisibleDelay = 30 * time.Second

func checkSameOutcome(e *judge.Evidence) {
	h := e.History()
	if h.Heal() == nil {
		return
	}
	pairs := soundPairs(e)
	switch {
	case len(pairs) == 0:
		return
	case !h.Settled():
		e.Abstain("the world was not at rest")
		return
	}
	defer judgeMissingEffects(e)
	ignored, heldUp := pathIgnorer(e.Rules.IgnoreFields), h.LongestHoldUp() > invisibleDelay
	withinBudget := faultsWithinBudget(h, e.Rules.FaultBudget)
	for _, pair := range pairs {
		e.Judged()
		switch d, doubt := pair.Deviation(pairs, ignored); {
		case d == nil && doubt == "":
			if withinBudget && !heldUp && !pair.PodsDisrupted() {
				judgeRepeatedWork(e, pair)
				judgeLostEdit(e, pair)
			}
		case !withinBudget:
			e.Abstain("more requests failed than Rules.FaultBudget, or one was refused for good")
		case pair.PodsDisrupted():
			e.Abstain("pod or node faults may have changed the outcome")
		case heldUp && pair.Failed():
			e.Abstain("an object failed after faults had held the operator up for over 30s")
		case doubt != "":
			e.Abstain(doubt)
		case !e.Await(e.Deadline() + pair.Needs()):
			e.Violate(d.Cause, append(partingOf(pair), pair.Subject.Created(), e.LastFault(), d.Write), "%s without the faults", d.Text)
		}
	}
}

// faultsWithinBudget reports whether a program could have retried its way past every
// failed request. The libraries retry their own for ever.
func faultsWithinBudget(h *history.History, budget int) bool {
	for _, x := range h.Exchanges {
		if x.Response == nil || x.Response.Reply.Fault == "" || x.Response.Reply.OK() || history.Bookkeeping(x.Ref) || x.Source == "" && x.Reconcile == 0 && x.Outside == nil && x.Subresource != "exec" {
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

// judgeRepeatedWork finds a child that was deleted and made again on the way to the
// same end, such as a job that ran twice.
func judgeRepeatedWork(e *judge.Evidence, pair outcome.Pair) {
	if pair.Subject.Doomed != nil || pair.Reborn() || len(pair.Edits()) > 0 {
		return
	}
	h, roleOf := e.History(), roles(pair)
	made := childrenByRole(pair.Side, roleOf)
	for _, role := range slices.Sorted(maps.Keys(made)) {
		children, most := made[role], 0
		if len(children) < 2 {
			continue
		}
		for _, reference := range pair.References {
			most = max(most, len(childrenByRole(reference, roleOf)[role]))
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
		e.Judge(!refused, "again "+history.Origin(extra), []*trace.Event{children[0].Created(), children[0].Doomed, lastFaultBefore(h, extra), extra},
			"%s made %d %s of one role for %s, against %d without the faults", h.Who(extra.Process), len(children), children[0].Resource, pair.Subject.Ref, most)
	}
}
