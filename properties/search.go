package properties

import (
	"fmt"
	"math/big"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/squall/squall/faults"
	"github.com/squall/squall/scenarios"
	"github.com/squall/squall/sim/trace"
)

// Seeds come in blocks. In each, every fifth seed shares one workload and takes the
// next of its crash points, so that a crash is tried at every write in turn.
const (
	sweepEvery = 5
	sweepBlock = 32 * sweepEvery
)

// Try draws the scenario of a seed and plays it. It first plays the workload with no
// faults, to learn what there is to aim at; if that already fails, it is the outcome.
func (r *Runner) Try(t *testing.T, seed uint64) (Outcome, error) {
	if seed%sweepEvery != 0 || !slices.Contains(r.kinds, faults.Crash) {
		workload, err := r.workload(seed)
		if err != nil {
			return Outcome{}, err
		}
		return r.playAimed(t, workload, func(calm *trace.Trace) []faults.Fault {
			return r.withOwnFaults(workload, r.drawFaults(calm, seed))
		})
	}
	// Counting from 1 lets the default seeds start at a block's first turn.
	block, turn := (seed-1)/sweepBlock, (seed-1)%sweepBlock/sweepEvery
	workload, err := r.workload(block * sweepBlock)
	if err != nil {
		return Outcome{}, err
	}
	workload.Seed = seed
	return r.playAimed(t, workload, func(calm *trace.Trace) []faults.Fault {
		points := faults.CrashPoints(calm)
		if turn >= uint64(len(points)) { // a workload with few writes has seeds to spare
			return r.drawFaults(calm, seed)
		}
		return []faults.Fault{points[scattered(turn, uint64(len(points)))]}
	})
}

// scattered maps 0 to n-1 onto themselves so that any first few are spread over the
// whole range, and a short search still reaches a run's last writes.
func scattered(i, n uint64) uint64 {
	stride := n*618/1000 + 1
	for new(big.Int).GCD(nil, nil, new(big.Int).SetUint64(stride), new(big.Int).SetUint64(n)).Uint64() != 1 {
		stride++
	}
	return i * stride % n
}

// Shake plays a workload under faults drawn from its seed, in place of any that it has.
func (r *Runner) Shake(t *testing.T, workload scenarios.Scenario) (Outcome, error) {
	return r.playAimed(t, workload, func(calm *trace.Trace) []faults.Fault { return r.drawFaults(calm, workload.Seed) })
}

// Draw is [Runner.Try] with every choice left to rapid, for use in rapid.Check.
func (r *Runner) Draw(t *testing.T, source *rapid.T) (Outcome, error) {
	workload := r.workloads.Draw(source, "workload")
	workload.Seed = rapid.Uint64().Draw(source, "seed")
	return r.playAimed(t, workload, func(calm *trace.Trace) []faults.Fault {
		return r.withOwnFaults(workload, faults.Generator(calm, r.kinds).Draw(source, "faults"))
	})
}

// withOwnFaults puts the faults that a workload brings in place of the drawn ones
// or, for one seed in three, ahead of them.
func (r *Runner) withOwnFaults(workload scenarios.Scenario, drawn []faults.Fault) []faults.Fault {
	own := slices.DeleteFunc(slices.Clone(workload.Faults), func(f faults.Fault) bool { return !slices.Contains(r.kinds, f.Kind) })
	if len(own) > 0 && workload.Seed%3 != 0 {
		return own
	}
	return append(own, drawn...)
}

func (r *Runner) playAimed(t *testing.T, scenario scenarios.Scenario, aim func(calm *trace.Trace) []faults.Fault) (Outcome, error) {
	scenario.Faults = nil
	calm, err := r.play(t, scenario, nil)
	if err != nil || calm.Verdict != Pass {
		return calm, err
	}
	if scenario.Faults = aim(calm.Trace); len(scenario.Faults) == 0 {
		return calm, nil
	}
	return r.play(t, scenario, calm.Trace)
}

func (r *Runner) workload(seed uint64) (workload scenarios.Scenario, err error) {
	defer func() {
		if failure := recover(); failure != nil { // rapid's way to say that a generator gave up
			err = fmt.Errorf("the workload's generator failed on seed %d: %v", seed, failure)
		}
	}()
	workload = r.workloads.Example(int(seed))
	workload.Seed = seed
	return workload, nil
}

// drawFaults offsets the seed, or the faults would come from the same bits as the workload.
func (r *Runner) drawFaults(calm *trace.Trace, seed uint64) []faults.Fault {
	return faults.Generator(calm, r.kinds).Example(int(seed ^ 0x5bd1e995<<30))
}
