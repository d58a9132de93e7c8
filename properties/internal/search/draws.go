package search

import (
	"fmt"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/squall/squall/faults"
	"github.com/squall/squall/internal/even"
	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/properties/internal/play"
	"github.com/squall/squall/scenarios"
	"github.com/squall/squall/sim/trace"
)

const (
	// drawsPerWorkload share a workload, and so its references.
	drawsPerWorkload = 10
	// Every so many draws aim a second fault at what the first one made the operator do.
	followUpEvery = 5
)

// draw plays the random run of a seed.
func (s *Search) draw(t *testing.T, seed uint64) (play.Outcome, error) {
	movable, err := s.movable(t)
	if err != nil {
		return play.Outcome{}, err
	}
	block := seed / drawsPerWorkload
	workload, err := s.drawWorkload(block+ownWorkloads, movable)
	if err != nil {
		return play.Outcome{}, err
	}
	// The first of a block has only the faults that its workload brings.
	if seed%drawsPerWorkload == 0 {
		return s.player.Play(t, workload)
	}
	own := workload.Faults
	workload.Faults = nil
	faultFree, err := s.player.AtRest(t, workload)
	if err != nil {
		return play.Outcome{}, err
	}
	if len(s.player.Rules.Gaps(faultFree.Trace)) > 0 {
		return s.player.Play(t, workload)
	}
	if s.aimed.faults == nil || s.aimed.block != block {
		s.aimed.block, s.aimed.faults = block, faults.Generator(faultFree.Trace, s.kinds)
	}
	drawn := s.aimed.faults.Example(spread(seed))
	if seed%followUpEvery == 1 && len(drawn) > 0 {
		return s.followUp(t, with(workload, drawn[0]), faultFree.Trace, seed)
	}
	if seed%2 == 0 {
		drawn = append(slices.Clone(own), drawn...)
	}
	return s.player.Play(t, with(workload, drawn...))
}

// followUp plays one fault and, if that passes, adds another at a site that only it led to.
func (s *Search) followUp(t *testing.T, scenario scenarios.Scenario, faultFree *trace.Trace, seed uint64) (play.Outcome, error) {
	first, err := s.player.Play(t, scenario)
	if err != nil || first.Verdict != judge.Pass {
		return first, err
	}
	usual := faults.Sites(faultFree, s.kinds)
	provoked := slices.DeleteFunc(faults.Sites(first.Trace, s.kinds), func(site faults.Site) bool {
		return slices.ContainsFunc(usual, func(other faults.Site) bool { return other.Name == site.Name })
	})
	if len(provoked) == 0 {
		return first, nil
	}
	second := rapid.Custom(func(t *rapid.T) faults.Fault { return even.OneOf(t, even.OneOf(t, provoked...).Faults...) }).Example(spread(seed))
	return s.player.Play(t, with(scenario, scenario.Faults[0], second))
}

// spread keeps a seed's faults from coming from the same bits as a workload.
func spread(seed uint64) int { return int(seed ^ 0x5bd1e995<<30) }

// drawWorkload keeps, of the faults that a workload brings, those of the allowed kinds.
func (s *Search) drawWorkload(seed uint64, movable bool) (workload scenarios.Scenario, err error) {
	generator, err := s.workloads(movable)
	if err != nil {
		return workload, err
	}
	defer func() {
		if failure := recover(); failure != nil { // rapid's way to say that a generator gave up
			err = fmt.Errorf("the workload's generator failed on seed %d: %v", seed, failure)
		}
	}()
	workload = generator.Example(int(seed))
	workload.Seed = seed
	return s.withAllowedFaults(workload), nil
}

func (s *Search) withAllowedFaults(workload scenarios.Scenario) scenarios.Scenario {
	workload, _ = judge.Dropping(workload, func(f faults.Fault) bool { return !s.allows(f) })
	return workload
}

func (s *Search) workloads(movable bool) (*rapid.Generator[scenarios.Scenario], error) {
	generator, err := s.drawn()
	if err != nil || movable || s.workload.Scenarios != nil {
		return generator, err
	}
	return rapid.Custom(func(t *rapid.T) scenarios.Scenario {
		for {
			if workload := generator.Draw(t, "workload"); !s.samples.AnyMoved(workload.Manifests) {
				return workload
			}
		}
	}), nil
}

// Draw is a random run with every choice left to rapid.
func (s *Search) Draw(t *testing.T, source *rapid.T) (play.Outcome, error) {
	movable, err := s.movable(t)
	if err != nil {
		return play.Outcome{}, err
	}
	generator, err := s.workloads(movable)
	if err != nil {
		return play.Outcome{}, err
	}
	workload := s.withAllowedFaults(generator.Draw(source, "workload"))
	workload.Seed = rapid.Uint64().Draw(source, "seed")
	return s.aim(t, workload, func(generator *rapid.Generator[[]faults.Fault]) []faults.Fault {
		return append(slices.Clone(workload.Faults), generator.Draw(source, "faults")...)
	})
}

// Shake plays a workload under faults drawn from its seed, in place of any that it has.
func (s *Search) Shake(t *testing.T, workload scenarios.Scenario) (play.Outcome, error) {
	return s.aim(t, workload, func(generator *rapid.Generator[[]faults.Fault]) []faults.Fault {
		return generator.Example(spread(workload.Seed))
	})
}

// aim first plays the workload with no faults. If that shows a bug that is not expected, it is the outcome.
func (s *Search) aim(t *testing.T, workload scenarios.Scenario, draw func(*rapid.Generator[[]faults.Fault]) []faults.Fault) (play.Outcome, error) {
	faultFree, err := s.player.Play(t, with(workload))
	unexpected := slices.ContainsFunc(faultFree.Distinct(), func(v trace.Violation) bool { return !s.player.Expected[judge.IdentityOf(v)] })
	if err != nil || unexpected || len(faultFree.Inconclusive) > 0 {
		return faultFree, err
	}
	drawn := draw(faults.Generator(faultFree.Trace, s.kinds))
	if len(drawn) == 0 {
		return faultFree, nil
	}
	return s.player.Play(t, with(workload, drawn...))
}
