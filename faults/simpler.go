package faults

import (
	"slices"
	"time"

	"github.com/squall/squall/sim/trace"
)

// rungs are the round values that durations shrink to.
var rungs = []time.Duration{
	time.Second, 3 * time.Second, 5 * time.Second, 10 * time.Second, 30 * time.Second,
	time.Minute, 2 * time.Minute, 5 * time.Minute, 10 * time.Minute, time.Hour,
}

// Simpler returns valid faults that are a little simpler than f, the simplest
// first. Following them always comes to an end: each one lowers or clears a
// field, and raises none.
func (f Fault) Simpler() []Fault {
	k := kindNamed(f.Kind)
	if k == nil {
		return nil
	}
	var simpler []Fault
	offer := func(change func(*Fault)) {
		g := f
		change(&g)
		// A fault that never ends is harsher, and would fail correct operators too.
		if g.Validate() == nil && (k.ends(g) || !k.ends(f)) && g.Lag >= min(f.Lag, k.leastLag) {
			simpler = append(simpler, g)
		}
	}
	if f.After != nil && f.Delay != 0 {
		offer(func(g *Fault) { g.After, g.Nth, g.Delay = nil, 0, 0 })
	}
	if f.After != nil {
		offer(func(g *Fault) { g.After, g.Nth = nil, 0 })
	}
	if f.At != nil {
		offer(func(g *Fault) { g.At, g.Nth = nil, 0 })
	}
	// A file that names no function outlasts a renaming.
	for i, m := range f.matches() {
		if m != nil && m.Function != "" {
			offer(func(g *Fault) { g.matches()[i].Function = "" })
		}
		if m != nil && m.Sets != "" {
			offer(func(g *Fault) { g.matches()[i].Sets = "" })
		}
	}
	if f.Container != "" {
		offer(func(g *Fault) { g.Container = "" })
	}
	if f.Hint != "" {
		offer(func(g *Fault) { g.Hint = "" })
	}
	if f.Code != 0 {
		offer(func(g *Fault) { g.Code = 0 })
	}
	for i, n := range f.counts() {
		for _, fewer := range lowerCounts(n.key, *n.value) {
			offer(func(g *Fault) { *g.counts()[i].value = fewer })
		}
	}
	for i, d := range f.durations() {
		for _, shorter := range lowerDurations(*d.value) {
			// With no time down, a node would stay away for good.
			if shorter > 0 || d.key != "down" || k.family != familyNode {
				offer(func(g *Fault) { *g.durations()[i].value = shorter })
			}
		}
	}
	return simpler
}

// matches returns the fault's matches, or nil for a trigger that it lacks. It copies the
// triggers first, since copies of a fault share them.
func (f *Fault) matches() []*trace.Match {
	for _, trigger := range []**trace.Match{&f.After, &f.At} {
		if *trigger != nil {
			*trigger = new(**trigger)
		}
	}
	return []*trace.Match{&f.Match, f.After, f.At}
}

// ends reports whether f stops by itself, without being healed.
func (k *kind) ends(f Fault) bool {
	return f.For > 0 || f.Times > 0 && !k.sticks || k.once && f.Every == 0
}

func lowerCounts(key string, n int) []int {
	var lower []int
	for _, m := range []int{0, 1, n / 2, n - 1} {
		// No limit is more than any, and the first is the default.
		useless := key == "times" && m == 0 || key == "nth" && m == 1
		if m >= 0 && m < n && !useless && !slices.Contains(lower, m) {
			lower = append(lower, m)
		}
	}
	return lower
}

func lowerDurations(d time.Duration) []time.Duration {
	if d <= 0 {
		return nil
	}
	lower := []time.Duration{0}
	if below, _ := slices.BinarySearch(rungs, d); below > 0 {
		lower = append(lower, rungs[0], rungs[below/2], rungs[below-1])
	}
	return slices.Compact(lower)
}
