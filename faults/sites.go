package faults

import (
	"maps"
	"slices"

	"github.com/squall/squall/internal/aim"
	"github.com/squall/squall/sim/trace"
)

// Site is a place in a run where something can go wrong: a request from one function
// with one effect, a watch event, a stage of a pod's life.
type Site struct {
	// Name is the same in every run that reaches the site.
	Name string
	// Faults are the single faults that fit, each for a run of its own. Those that
	// differ most in their effect come first.
	Faults []Fault
}

// Sites returns the sites that a run reached between its workload and heal phases,
// with the faults of the given kinds, or of any if kinds is nil.
func Sites(run *trace.Trace, kinds []string) []Site {
	var sites []Site
	for i, site := range aim.Survey(run) {
		var first, later []Fault
		for _, k := range table {
			if k.allowed(kinds) && k.at != nil {
				telling, others := k.fitting(site)
				first, later = append(first, k.named(telling)...), append(later, k.named(others)...)
			}
		}
		// Each site starts with another kind, so that a short search tries them all.
		if all := slices.Concat(rotated(first, i), rotated(later, i)); len(all) > 0 {
			sites = append(sites, Site{Name: site.Name, Faults: all})
		}
	}
	return sites
}

// fitting gives a write that comes again only the faults that differ most, from the start of its phase.
func (k *kind) fitting(site aim.Site) (first, later []Fault) {
	if first, later = k.at(site); site.Again == nil {
		return first, later
	}
	// A fault that starts at a request cannot also wait for the phase.
	first = slices.DeleteFunc(first, func(f Fault) bool { return f.At != nil })
	for i, f := range first {
		if f.After == nil {
			first[i] = from(*site.Again, f)
		}
	}
	return first, nil
}

func (k *kind) allowed(kinds []string) bool { return kinds == nil || slices.Contains(kinds, k.name) }

func (k *kind) named(faults []Fault) []Fault {
	for i := range faults {
		faults[i].Kind = k.name
	}
	return faults
}

// from gives a fault the trigger of a moment.
func from(m aim.Moment, f Fault) Fault {
	f.After, f.Nth, f.Delay = m.After, m.Nth, m.Delay
	return f
}

func list(faults ...Fault) []Fault { return faults }

// CrashPoints returns a crash before and a crash after every write that an
// operator made while the workload of faultFree ran. Events and leases are left out.
// Each is for a run of its own.
func CrashPoints(faultFree *trace.Trace) []Fault {
	bySeq := map[int]Fault{}
	for _, site := range aim.Survey(faultFree) {
		if !site.ByOperator || !site.Sends((*trace.Call).Mutates) {
			continue
		}
		for _, repeat := range site.Repeats {
			bySeq[repeat.Seq] = Fault{Kind: Crash, Match: site.Match, Skip: repeat.Skip}
		}
	}
	var points []Fault
	for _, seq := range slices.Sorted(maps.Keys(bySeq)) {
		before, after := bySeq[seq], bySeq[seq]
		before.Before = true
		points = append(points, before, after)
	}
	return points
}
