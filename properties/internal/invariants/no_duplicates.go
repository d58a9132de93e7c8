package invariants

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/squall/squall/internal/history"
	"github.com/squall/squall/internal/history/fields"
	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/properties/internal/judge/outcome"
	"github.com/squall/squall/sim/trace"
)

// A controller that waits this long for its cache to show a create may give up on it.
const expectationPatience = 25 * time.Second

func checkNoDuplicates(e *judge.Evidence) {
	judgeOutsideSurplus(e, true)
	for _, pair := range soundPairs(e) {
		if len(pair.Family()) == 0 {
			continue
		}
		e.Judged()
		allowed, roleOf := map[string]int{}, roles(pair)
		for _, reference := range pair.References {
			for role, children := range childrenByRole(reference, roleOf) {
				for i := range children {
					allowed[role] = max(allowed[role], len(liveSiblings(reference.Run.History, children, i))+1)
				}
			}
		}
		made := childrenByRole(pair.Side, roleOf)
		for _, role := range slices.Sorted(maps.Keys(made)) {
			if allowed[role] > 0 && len(made[role]) > allowed[role] {
				judgeRole(e, pair, made[role], allowed[role])
			}
		}
	}
}

// mayHaveSkippedChildren reports whether a reference run may have skipped one of the
// subject's specs, or failed, and so never had all the children that it asks for.
func mayHaveSkippedChildren(side outcome.Side) bool {
	moments := append([]*trace.Event{side.Subject.Created()}, side.Edits()...)
	if side.Subject.Doomed != nil {
		moments = append(moments, side.Subject.Doomed)
	}
	for i := 1; i < len(moments); i++ {
		settled := slices.ContainsFunc(side.Run.All(trace.Settled), func(s *trace.Event) bool { return s.Seq > moments[i-1].Seq && s.Seq < moments[i].Seq })
		working := slices.ContainsFunc(side.Family(), func(o *history.Object) bool {
			return o.Created().Seq < moments[i].Seq && !side.Run.ActedOn(o.Created(), moments[i])
		})
		if !settled && (working || !side.Run.ActedOn(moments[i-1], moments[i])) {
			return true
		}
	}
	return side.Failed()
}

// roles returns what gives a child its role: its resource, the labels that do not tell one
// replica from the next and, where the runs show that names are fixed, its name less any ordinal.
func roles(pair outcome.Pair) func(*history.Object) string {
	namesIn := func(side outcome.Side) map[string][]string {
		names := map[string][]string{}
		for _, o := range side.Family() {
			if side.Run.IsOperator(o.Maker()) {
				names[labelledRole(o)] = append(names[labelledRole(o)], nameLessOrdinal(o))
			}
		}
		return names
	}
	// A name that no other run has was made up. Only this run's own do not count, as they may be the duplicates.
	madeUp := map[string]bool{}
	all := []map[string][]string{namesIn(pair.Side)}
	for _, reference := range pair.References {
		all = append(all, namesIn(reference))
	}
	for i, names := range all[1:] {
		others := slices.Delete(slices.Clone(all), i+1, i+2)
		for role, list := range names {
			madeUp[role] = madeUp[role] || slices.ContainsFunc(list, func(name string) bool {
				return !slices.ContainsFunc(others, func(other map[string][]string) bool { return slices.Contains(other[role], name) })
			})
		}
	}
	return func(o *history.Object) string {
		if role := labelledRole(o); madeUp[role] {
			return role
		}
		return labelledRole(o) + " " + nameLessOrdinal(o)
	}
}

func labelledRole(o *history.Object) string {
	role, labels := o.Resource, o.Created().Change.Object.GetLabels()
	for _, key := range slices.Sorted(maps.Keys(labels)) {
		if value := labels[key]; value != o.Name && !fields.HasDigit(value) && !strings.HasPrefix(key, history.FaultMark) {
			role += " " + key + "=" + value
		}
	}
	return role
}

var numbered = regexp.MustCompile(`[^-.]*\d[^-.]*`)

func nameLessOrdinal(o *history.Object) string {
	if prefix := o.Created().Change.Object.GetGenerateName(); prefix != "" {
		return numbered.ReplaceAllString(prefix, "#") + "#"
	}
	return numbered.ReplaceAllString(o.Name, "#")
}

// childrenByRole groups what operators made.
func childrenByRole(side outcome.Side, roleOf func(*history.Object) string) map[string][]*history.Object {
	made := map[string][]*history.Object{}
	for _, o := range side.Family() {
		// Without an owner, a reborn subject's children may be its namesake's.
		if side.Run.IsOperator(o.Maker()) && (o.Owner != nil || !side.Reborn()) {
			role := roleOf(o)
			made[role] = append(made[role], o)
		}
	}
	return made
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

func judgeRole(e *judge.Evidence, pair outcome.Pair, children []*history.Object, allowed int) {
	h := e.History()
	for i := allowed; i < len(children); i++ {
		extra, live := children[i].Created(), liveSiblings(h, children, i)
		if len(live) < allowed || !pair.Witnessed(extra) {
			continue
		}
		if slices.ContainsFunc(pair.References, mayHaveSkippedChildren) {
			e.Abstain("the reference may have skipped a spec, and so never had all its children")
			return
		}
		previous := live[len(live)-1].Created()
		unsure := couldNotKnow(h, live, children[i])
		trimmed := slices.ContainsFunc(append(live, children[i]), func(o *history.Object) bool { return o.Doomed != nil })
		if unsure && !trimmed && e.Await(e.Deadline()) {
			return
		}
		e.Judge(!pair.PodsDisrupted() && (!unsure || !trimmed), history.Origin(extra), []*trace.Event{live[0].Created(), previous, lastFaultBefore(h, extra), h.Sent(extra), extra},
			"%s had %d live %s of one role, against at most %d without the faults", pair.Subject.Ref, len(live)+1, children[i].Resource, allowed)
		return
	}
}

// couldNotKnow reports whether the maker of child may not have known of the live ones. With generated
// names, nothing but a live list tells whether such a create went through. Removing the surplus
// later is the most that the stock controllers do. A surplus owner passes that on to its children.
func couldNotKnow(h *history.History, live []*history.Object, child *history.Object) bool {
	previous, extra := live[len(live)-1].Created(), child.Created()
	if extra.At-previous.At >= expectationPatience || h.LifeOf(previous) != h.LifeOf(extra) || catchingUp(h, extra) ||
		slices.ContainsFunc(live, func(o *history.Object) bool { return unconfirmed(h, o) || hidden(h, o, extra) }) {
		return true
	}
	var owners []*history.Object
	for _, o := range append(slices.Clone(live), child) {
		if o.Owner == nil || o.Owner.Created().Seq >= o.Created().Seq || !h.IsOperator(o.Owner.Maker()) || slices.Contains(owners, o.Owner) {
			return false
		}
		owners = append(owners, o.Owner)
	}
	slices.SortFunc(owners, func(a, b *history.Object) int { return a.Created().Seq - b.Created().Seq })
	return couldNotKnow(h, owners[:len(live)], owners[len(live)])
}

// catchingUp reports whether a write came from a process that had just started on an outdated list.
func catchingUp(h *history.History, write *trace.Event) bool {
	return slices.ContainsFunc(outdatedViews(h), func(view listedView) bool {
		return view.Reply != nil && view.Reply.Fault != "" && view.Seq < write.Seq && write.At-view.At < expectationPatience && h.LifeOf(view.Event) == h.LifeOf(write)
	})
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
