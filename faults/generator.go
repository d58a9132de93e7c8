package faults

import (
	"encoding/binary"
	"math/rand/v2"
	"slices"

	"pgregory.net/rapid"

	"github.com/squall/squall/sim/trace"
)

const (
	mostFaults = 4
	// plotShare is the percentage of draws that start from a plot.
	plotShare = 50
)

// Generator draws lists of one to four faults of the given kinds, or of any if
// kinds is nil. They are aimed at what happened in calm, the fault-free run of
// the same workload, between its workload and heal phases. Each list keeps to a
// few kinds, so that no kind always hides what another would show, and each
// fault ends by itself. The list is empty if there is nothing to aim at.
func Generator(calm *trace.Trace, kinds []string) *rapid.Generator[[]Fault] {
	s := newSurvey(calm)
	allowed := func(kind string) bool { return kinds == nil || slices.Contains(kinds, kind) }
	return rapid.Custom(func(t *rapid.T) []Fault {
		// rapid favours small values, which would starve most targets, so its draws
		// only seed an even source. One alone would often repeat.
		var seed [32]byte
		for i := 0; i < len(seed); i += 8 {
			binary.LittleEndian.PutUint64(seed[i:], rapid.Uint64().Draw(t, "seed"))
		}
		d := &draw{survey: s, rand: rand.New(rand.NewChaCha8(seed)), focus: -1}
		return d.faults(allowed)
	})
}

func (d *draw) faults(allowed func(kind string) bool) []Fault {
	var faults []Fault
	if d.chance(plotShare) {
		faults = d.plot(allowed)
	}
	more := oneOf(d, 1, 1, 2, 2, 3, 4)
	if len(faults) > 0 {
		more = oneOf(d, 0, 0, 0, 1)
	}
	faults = append(faults, d.swarm(allowed, min(more, mostFaults-len(faults)))...)
	if len(faults) == 0 {
		return d.plot(allowed)
	}
	return faults
}

// swarm draws n faults from at most three kinds.
func (d *draw) swarm(allowed func(kind string) bool, n int) []Fault {
	var faults []Fault
	var chosen []*kind
	left := slices.DeleteFunc(slices.Clone(table), func(k *kind) bool { return !allowed(k.name) })
	for size := min(n, oneOf(d, 1, 2, 3, 3)); len(chosen) < size; {
		i := weighted(d, left, func(k *kind) int { return k.weight })
		if i < 0 {
			break
		}
		if f, ok := left[i].aim(d); ok {
			faults, chosen = append(faults, f), append(chosen, left[i])
		}
		left = slices.Delete(left, i, i+1)
	}
	for extra := len(chosen); extra > 0 && extra < n; extra++ {
		f, ok := oneOf(d, chosen...).aim(d)
		if ok && !slices.ContainsFunc(faults, func(g Fault) bool { return g.String() == f.String() }) {
			faults = append(faults, f)
		}
	}
	return faults
}

// plot draws a plot that fits the run and needs only allowed kinds.
func (d *draw) plot(allowed func(kind string) bool) []Fault {
	for left := slices.Clone(plots); len(left) > 0; {
		i := weighted(d, left, func(p plot) int { return p.weight })
		faults := left[i].draw(d)
		if len(faults) > 0 && !slices.ContainsFunc(faults, func(f Fault) bool { return !allowed(f.Kind) }) {
			return faults
		}
		left = slices.Delete(left, i, i+1)
	}
	return nil
}
