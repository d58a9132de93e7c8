package invariants

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/squall/squall/internal/history"
	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/properties/internal/judge/outcome"
	"github.com/squall/squall/sim/trace"
)

// This file has what no-duplicates, no-orphans and same-outcome ask of stubs and pod execs.
// A call does not say which object it is for, so whole runs are compared.

// outsideComparison is a run and the references in which each of its subjects has a counterpart.
type outsideComparison struct {
	*judge.Evidence
	pairs      []outcome.Pair
	references []*outcome.Run
}

func compareOutside(e *judge.Evidence) (c outsideComparison, ok bool) {
	acts := func(r *outcome.Run) bool { return len(r.Outside().Effects) > 0 }
	if e.History().Heal() == nil || !acts(e.Run()) && !slices.ContainsFunc(e.Consult(judge.WithoutFaults), acts) {
		return c, false
	}
	c = outsideComparison{Evidence: e, pairs: soundPairs(e)}
	if len(c.pairs) == 0 || len(c.pairs) < len(e.History().Subjects) {
		return c, false // Pairs has abstained.
	}
	for _, side := range c.pairs[0].References {
		c.references = append(c.references, side.Run)
	}
	e.Judged()
	return c, true
}

func (c outsideComparison) inEach(test func(*outcome.Outside) bool) bool {
	return !slices.ContainsFunc(c.references, func(r *outcome.Run) bool { return !test(r.Outside()) })
}

// held returns the fewest and the most of a kind that a reference is left with.
func (c outsideComparison) held(kind string) (fewest, most int) {
	var counts []int
	for _, r := range c.references {
		counts = append(counts, len(r.Outside().Held(kind)))
	}
	return slices.Min(counts), slices.Max(counts)
}

// waits has the run go on, as the operator may yet put things right.
func (c outsideComparison) waits() bool {
	var needs time.Duration
	for _, pair := range c.pairs {
		needs = max(needs, pair.Needs())
	}
	return c.Await(c.Deadline() + needs)
}

// atRest reports whether in every run the user changed an object only once the operator was done with it.
func (c outsideComparison) atRest() bool {
	for _, pair := range c.pairs {
		for _, side := range append([]outcome.Side{pair.Side}, pair.References...) {
			moments := append([]*trace.Event{side.Subject.Created()}, side.Edits()...)
			if side.Subject.Doomed != nil {
				moments = append(moments, side.Subject.Doomed)
			}
			for i := 1; i < len(moments); i++ {
				between := func(rest *trace.Event) bool { return rest.Seq > moments[i-1].Seq && rest.Seq < moments[i].Seq }
				if !slices.ContainsFunc(side.Run.All(trace.Settled), between) || !side.Run.ActedOn(moments[i-1], moments[i]) {
					return false
				}
			}
		}
	}
	return true
}

// judgeOutsideSurplus finds a kind of which a stub is left with more than in any reference.
// It judges those of which too many were made or, if not duplicates, too few deleted.
func judgeOutsideSurplus(e *judge.Evidence, duplicates bool) {
	defer warnOfStrays(e, duplicates)
	c, ok := compareOutside(e)
	if !ok {
		return
	}
	here := e.Run().Outside()
	for _, kind := range slices.Sorted(maps.Keys(here.Resources)) {
		made, held := here.Resources[kind], here.Held(kind)
		_, most := c.held(kind)
		tooMany := c.inEach(func(o *outcome.Outside) bool { return len(o.Resources[kind]) < len(made) })
		if len(held) <= most || tooMany != duplicates {
			continue
		}
		if !c.inEach(func(o *outcome.Outside) bool { return len(o.Resources[kind]) > 0 }) {
			e.Abstain("a stub holds something of a kind that the reference never made")
			continue
		}
		lost := slices.DeleteFunc(slices.Clone(held), func(r *outcome.Resource) bool { return r.Recorded || r.Doubtful })
		doubt := c.doubtOfSurplus(kind, held, lost)
		if doubt == "" && c.waits() {
			return
		}
		first := append(lost, held...)[0].Made
		story := []*trace.Event{e.History().Sent(first), first, e.LastFault()}
		if duplicates {
			e.Judge(doubt == "", history.Where(first.Call), append(story, made[len(made)-1].Made),
				"%s made %d outside resources by %s and left %d, against %d without the faults%s", e.History().Who(first.Process), len(made), kind, len(held), most, doubt)
		} else {
			e.Judge(doubt == "", history.Where(first.Call), append(story, c.deletions()...),
				"an outside resource made by %s was never deleted: %d left, against %d without the faults%s", kind, len(held), most, doubt)
		}
	}
}

// warnOfStrays finds, with no reference, a resource that the operator has lost sight of: one
// that outlived the object with its ID or, for duplicates, one that never got on record as others did.
func warnOfStrays(e *judge.Evidence, duplicates bool) {
	h, here := e.History(), e.Run().Outside()
	if h.Heal() == nil || !h.Settled() {
		return
	}
	for _, kind := range slices.Sorted(maps.Keys(here.Resources)) {
		onRecord := slices.ContainsFunc(here.Resources[kind], func(r *outcome.Resource) bool { return r.Keeper != nil })
		for _, r := range here.Held(kind) {
			switch cause := history.Where(r.Made.Call); {
			case r.Recorded || r.Doubtful || e.Recorded(false, cause):
			case duplicates && onRecord && r.Keeper == nil:
				e.Warn(cause, []*trace.Event{h.Sent(r.Made), r.Made}, "an outside resource made by %s is on no object's record, as others are, and was never deleted", kind)
			case !duplicates && r.Keeper != nil && r.Keeper.Gone != nil:
				e.Warn(cause, []*trace.Event{r.Made, r.Keeper.Gone}, "an outside resource made by %s outlived %s, which had its ID", kind, r.Keeper.Ref)
			}
		}
	}
}

func (c outsideComparison) deletions() (writes []*trace.Event) {
	for _, pair := range c.pairs {
		writes = append(writes, pair.Subject.Gone)
	}
	return writes
}

// doubtOfSurplus returns the end of a warning, or "" if the surplus cannot be meant.
func (c outsideComparison) doubtOfSurplus(kind string, held, lost []*outcome.Resource) string {
	_, most := c.held(kind)
	switch {
	case !c.inEach(func(o *outcome.Outside) bool { return o.Tended(kind) }):
		return "; the operator keeps no track of these, so a repeat may be harmless"
	case len(slices.DeleteFunc(slices.Clone(held), func(r *outcome.Resource) bool { return r.Doubtful })) <= most:
		return "; it may expire, or have gone with something else"
	case slices.ContainsFunc(c.pairs, func(p outcome.Pair) bool { return p.PodsDisrupted() || p.Obstructed() }):
		return "; trouble in the cluster may be the reason"
	case len(lost) == 0 && (!c.atRest() || slices.ContainsFunc(c.pairs, func(p outcome.Pair) bool { return p.Failed() })):
		return "; each is on record, and may be kept on purpose"
	case most > 0 && !c.atRest() && !slices.ContainsFunc(c.references[0].Outside().Held(kind), func(r *outcome.Resource) bool { return r.Recorded }):
		return "; the reference may have skipped a spec"
	}
	return ""
}

// judgeMissingEffects finds what every reference did outside and this run never did, and
// a kind of which a stub is left with too few.
func judgeMissingEffects(e *judge.Evidence) {
	c, ok := compareOutside(e)
	if !ok {
		return
	}
	here, there := e.Run().Outside(), c.references[0].Outside()
	for _, what := range slices.Sorted(maps.Keys(there.Effects)) {
		if len(here.Effects[what]) == 0 && c.inEach(func(o *outcome.Outside) bool { return len(o.Effects[what]) > 0 }) {
			c.judgeMissing(there.Effects[what][0], !polled(there.Effects[what]), "the operator never carried out "+what+", as it does")
		}
	}
	for _, kind := range slices.Sorted(maps.Keys(there.Resources)) {
		if fewest, _ := c.held(kind); len(here.Held(kind)) < fewest && c.inEach(func(o *outcome.Outside) bool { return o.Tended(kind) }) {
			c.judgeMissing(there.Held(kind)[0].Made, true, "an outside resource made by "+kind+" is missing, which is there")
		}
	}
}

// polled reports whether a command was run twice in one pod, as one that only looks is.
func polled(effects []*trace.Event) bool {
	seen := map[string]bool{}
	return slices.ContainsFunc(effects, func(e *trace.Event) bool {
		key := strings.Join([]string{e.Call.Namespace, e.Call.Name, e.Call.Query}, " ")
		again := seen[key]
		seen[key] = true
		return again && e.Call.Outside == nil
	})
}

func (c outsideComparison) judgeMissing(model *trace.Event, certain bool, text string) {
	h := c.History()
	switch {
	case !h.Settled():
		c.Abstain("the world was not at rest")
	case !faultsWithinBudget(h, c.Rules.FaultBudget):
		c.Abstain("more requests failed than Rules.FaultBudget, or one was refused for good")
	case !c.atRest():
		c.Abstain("an outside effect is missing, but the user changed an object while the operator was at work")
	case slices.ContainsFunc(c.pairs, func(p outcome.Pair) bool {
		return p.PodsDisrupted() || p.Doubt(c.pairs) != "" || p.Failed() && h.LongestHoldUp() > invisibleDelay
	}):
		c.Abstain("an outside effect is missing, but an object failed or was held back")
	case !certain || !c.waits():
		c.Judge(certain, "missing "+history.Where(model.Call), append(partingOf(c.pairs[0]), c.pairs[0].Subject.Created(), c.LastFault()), "%s without the faults", text)
	}
}
