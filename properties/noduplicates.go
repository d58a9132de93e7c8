package properties

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/squall/squall/properties/internal/history"
	"github.com/squall/squall/properties/internal/outcome"
	"github.com/squall/squall/sim/trace"
)

// A controller that waits this long for its cache to show a create may give up on it.
const expectationPatience = 25 * time.Second

func checkNoDuplicates(e *Evidence) {
	for _, pair := range e.pairs() {
		if len(pair.Family()) == 0 {
			continue
		}
		e.Judged()
		allowed := map[string]int{}
		for _, reference := range pair.References {
			for role, children := range childrenByRole(reference) {
				for i := range children {
					allowed[role] = max(allowed[role], len(liveSiblings(reference.Run.History, children, i))+1)
				}
			}
		}
		roles := childrenByRole(pair.Side)
		for _, role := range slices.Sorted(maps.Keys(roles)) {
			if allowed[role] > 0 && len(roles[role]) > allowed[role] && !slices.ContainsFunc(pair.References, hurried) {
				judgeRole(e, pair, roles[role], allowed[role])
			}
		}
	}
}

// hurried reports whether a reference run may have skipped one of the subject's
// specs, or failed, and so never had all the children that it asks for.
func hurried(side outcome.Side) bool {
	moments := append([]*trace.Event{side.Subject.Created()}, side.Edits()...)
	if side.Subject.Doomed != nil {
		moments = append(moments, side.Subject.Doomed)
	}
	for i := 1; i < len(moments); i++ {
		settled := slices.ContainsFunc(side.Run.All(trace.Settled), func(s *trace.Event) bool { return s.Seq > moments[i-1].Seq && s.Seq < moments[i].Seq })
		working := slices.ContainsFunc(side.Family(), func(o *history.Object) bool {
			return o.Created().Seq < moments[i].Seq && moments[i].At-o.Created().At < outcome.SpecActedOn
		})
		if !settled && (working || moments[i].At-moments[i-1].At < outcome.SpecActedOn) {
			return true
		}
	}
	return side.Failed()
}

// childrenByRole groups what operators made by resource and the labels that do not
// tell one replica from the next.
func childrenByRole(side outcome.Side) map[string][]*history.Object {
	roles := map[string][]*history.Object{}
	for _, o := range side.Family() {
		// Without an owner, a reborn subject's children may be its namesake's.
		if !side.Run.IsOperator(o.Maker()) || o.Owner == nil && side.Reborn() {
			continue
		}
		role, labels := o.Resource, o.Created().Change.Object.GetLabels()
		for _, key := range slices.Sorted(maps.Keys(labels)) {
			if value := labels[key]; value != o.Name && !strings.ContainsAny(value, "0123456789") {
				role += " " + key + "=" + value
			}
		}
		roles[role] = append(roles[role], o)
	}
	return roles
}

// liveSiblings returns the earlier children that were live when children[i] was made.
func liveSiblings(h *history.History, children []*history.Object, i int) []*history.Object {
	seq := children[i].Created().Seq
	var live []*history.Object
	for _, sibling := range children[max(0, i-siblingReach):i] {
		if sibling.Active(seq) && podTrouble(sibling.At(seq)) == "" && !h.Condemned(sibling, seq) {
			live = append(live, sibling)
		}
	}
	return live
}

// Counting no further back keeps a run that makes thousands of pods linear.
const siblingReach = 500

func judgeRole(e *Evidence, pair outcome.Pair, children []*history.Object, allowed int) {
	h := e.history()
	for i := allowed; i < len(children); i++ {
		extra, live := children[i].Created(), liveSiblings(h, children, i)
		if len(live) < allowed || !pair.Witnessed(extra) {
			continue
		}
		previous := live[len(live)-1].Created()
		// With generated names, nothing but a live list tells whether such a create went
		// through. Removing the surplus later is the most that the stock controllers do.
		unsure := extra.At-previous.At >= expectationPatience || h.LifeOf(previous) != h.LifeOf(extra) || slices.ContainsFunc(live, func(o *history.Object) bool { return unconfirmed(h, o) || hidden(h, o, extra) })
		trimmed := slices.ContainsFunc(append(live, children[i]), func(o *history.Object) bool { return o.Doomed != nil })
		if unsure && !trimmed && e.Await(e.Deadline()) {
			return
		}
		e.judge(!pair.Shaken() && (!unsure || !trimmed), history.Origin(extra), []*trace.Event{live[0].Created(), previous, lastFaultBefore(h, extra), h.Sent(extra), extra},
			"%s had %d live %s of one role, against at most %d without the faults", pair.Subject.Ref, len(live)+1, children[i].Resource, allowed)
		return
	}
}

// hidden reports whether a list that the maker of extra got after o was made was too old to show it.
func hidden(h *history.History, o *history.Object, extra *trace.Event) bool {
	made := o.Created()
	return slices.ContainsFunc(h.Events[made.Seq:extra.Seq], func(e *trace.Event) bool {
		return e.Type == trace.Response && e.Process == extra.Process && e.Call.Verb == "list" && e.Call.Resource == o.Resource &&
			e.Reply.OK() && e.Reply.Revision < made.Change.Revision && h.LifeOf(e) != h.LifeOf(made)
	})
}

// unconfirmed reports whether an object's creator was never told that it exists.
func unconfirmed(h *history.History, o *history.Object) bool {
	x := h.Exchange(o.Created().Call)
	return x != nil && (x.Response == nil || !x.Response.Reply.OK())
}
