package faults

import (
	"math/rand/v2"
	"slices"
	"time"

	"github.com/squall/squall/sim/trace"
)

// draw is the making of one list of faults.
type draw struct {
	*survey
	rand *rand.Rand
	// focus is the time that the last fault was aimed at, or negative.
	focus time.Duration
}

// within goes on with the draw in a part of the survey.
func (d *draw) within(part *survey) *draw { return &draw{survey: part, rand: d.rand, focus: d.focus} }

func (d *draw) chance(percent int) bool { return d.rand.IntN(100) < percent }

func (d *draw) seconds(choices ...int) time.Duration {
	return time.Duration(oneOf(d, choices...)) * time.Second
}

func oneOf[T any](d *draw, choices ...T) T { return choices[d.rand.IntN(len(choices))] }

// early favours the first of a series: later ones mostly repeat it.
func early[T any](d *draw, series []T) T {
	if d.chance(50) {
		return series[0]
	}
	return oneOf(d, series...)
}

// weighted draws an index, or -1 if no choice has any weight.
func weighted[T any](d *draw, choices []T, weight func(T) int) int {
	picked, total := -1, 0
	for i, choice := range choices {
		if w := weight(choice); w > 0 {
			if total += w; d.rand.IntN(total) < w {
				picked = i
			}
		}
	}
	return picked
}

// narrowed keeps the items that pass, and the groups that still have any.
func narrowed[T any](groups [][]T, keep func(T) bool) [][]T {
	var kept [][]T
	for _, group := range groups {
		if group = slices.DeleteFunc(slices.Clone(group), func(item T) bool { return !keep(item) }); len(group) > 0 {
			kept = append(kept, group)
		}
	}
	return kept
}

// oftenFinal mostly keeps to the requests or deliveries that follow the user's last
// write to their object. A later step would repair or delete what a fault has broken.
func (d *draw) oftenFinal(groups [][]*trace.Event) [][]*trace.Event {
	final := narrowed(groups, func(e *trace.Event) bool { return d.lastWord(e) != nil })
	if len(final) > 0 && d.chance(65) {
		return final
	}
	return groups
}

// call draws an eligible request. It draws the sort of request first, so that a
// rare one is as likely as one that is sent all the time.
func (d *draw) call(eligible func(*trace.Call) bool) (*trace.Event, bool) {
	groups := d.oftenFinal(narrowed(d.alike, func(e *trace.Event) bool { return eligible(e.Call) }))
	i := weighted(d, groups, func(group []*trace.Event) int {
		switch c := group[0].Call; {
		case creates(c), c.Verb == "delete":
			return 6
		case c.Mutates():
			return 4
		default:
			return 1
		}
	})
	if i < 0 {
		return nil, false
	}
	e := early(d, groups[i])
	d.focus = e.At
	return e, true
}

// delivery draws a watch event of a write with this verb, or with any.
func (d *draw) delivery(verb string) (*trace.Event, bool) {
	return d.deliveryOf(func(write *trace.Event) bool { return verb == "" || writeVerb(write) == verb })
}

func (d *draw) deliveryOf(eligible func(write *trace.Event) bool) (*trace.Event, bool) {
	verbOf := func(e *trace.Event) string { return writeVerb(d.calm.WriteOf(e.Change.Version)) }
	groups := grouped(d.deliveries, func(e *trace.Event) string { return d.replicas(e.Process) + " " + e.Change.Resource + " " + verbOf(e) })
	groups = d.oftenFinal(narrowed(groups, func(e *trace.Event) bool { return eligible(d.calm.WriteOf(e.Change.Version)) }))
	if len(groups) == 0 {
		return nil, false
	}
	e := early(d, oneOf(d, groups...))
	d.focus = e.At
	return e, true
}

// role draws the eligible pods of one role. Roles with several pods are
// favoured, since they have partial failures too.
func (d *draw) role(eligible func(*podLife) bool) ([]*podLife, bool) {
	roles := narrowed(d.roles, eligible)
	i := weighted(d, roles, func(role []*podLife) int { return min(len(role), 3) })
	if i < 0 {
		return nil, false
	}
	return roles[i], true
}
