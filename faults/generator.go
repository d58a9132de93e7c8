package faults

import (
	"slices"
	"time"

	"pgregory.net/rapid"

	"github.com/squall/squall/internal/aim"
	"github.com/squall/squall/internal/even"
	"github.com/squall/squall/sim/trace"
)

const mostFaults = 4

// Generator draws lists of one to four faults of the given kinds, or of any if kinds is
// nil. They are aimed at the [Sites] of faultFree, a run of the same workload with no
// faults. Each kind is as likely as any other, and each fault ends by itself. The list
// is empty if there is nothing to aim at.
func Generator(faultFree *trace.Trace, kinds []string) *rapid.Generator[[]Fault] {
	var byKind [][][]Fault
	sites := aim.Survey(faultFree)
	for _, k := range table {
		var choices [][]Fault
		for _, site := range sites {
			choices = append(choices, k.choices(site, kinds)...)
		}
		if len(choices) > 0 {
			byKind = append(byKind, choices)
		}
	}
	return rapid.Custom(func(t *rapid.T) []Fault {
		var drawn []Fault
		for wanted := even.OneOf(t, 1, 1, 2, 2, 3, mostFaults); wanted > 0 && len(byKind) > 0; wanted-- {
			choice := slices.Clone(even.OneOf(t, even.OneOf(t, byKind...)...))
			choice[0] = choice[0].varied(t)
			if len(drawn)+len(choice) <= mostFaults {
				drawn = append(drawn, choice...)
			}
		}
		return drawn
	})
}

// choices returns a kind's faults at a site, each with the restart that it may need.
func (k *kind) choices(site aim.Site, kinds []string) (choices [][]Fault) {
	if !k.allowed(kinds) {
		return nil
	}
	if k.at != nil {
		first, later := k.fitting(site)
		for _, f := range k.named(append(first, later...)) {
			choices = append(choices, list(f))
		}
	}
	if k.atRestart && site.Type == aim.Process && crash.allowed(kinds) {
		const outage, untilRestart = time.Minute, 10 * time.Second
		freeze := site.Moment
		freeze.Delay = 0
		choices = append(choices, list(
			from(freeze, Fault{Kind: k.name, Match: site.Match, For: outage}),
			from(freeze.Plus(untilRestart), Fault{Kind: Crash, Match: site.Match})))
	}
	return choices
}

// varied makes a fault shorter or longer, earlier or later. It draws as much for any
// fault, so that a fuzzer's change to one choice leaves the others as they were.
func (f Fault) varied(t *rapid.T) Fault {
	stretch, times, skip := even.OneOf(t, 1, 1, 0.1, 0.3, 3), even.OneOf(t, 1, 1, 1, 2, 3, 5), even.OneOf(t, 0, 0, 0, 0, 0, 1, 2)
	later := even.OneOf(t, 0, 0, 0, 10*time.Millisecond, time.Second, 5*time.Second, 20*time.Second)
	const longest = 15 * time.Minute
	g := f
	for _, d := range g.durations() {
		if *d.value > 0 && d.key != "delay" {
			*d.value = min(max(time.Duration(stretch*float64(*d.value)).Round(time.Second), time.Second), longest)
		}
	}
	g.Lag = max(g.Lag, kindNamed(g.Kind).leastLag)
	if g.Times == 1 {
		g.Times = times
	}
	if g.After != nil {
		g.Delay += later
	} else if g.At == nil && kindNamed(g.Kind).accepts("skip") {
		g.Skip += skip
	}
	if g.Validate() != nil {
		return f
	}
	return g
}
