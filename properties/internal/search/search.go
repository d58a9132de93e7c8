// Package search chooses the scenarios to play: first a plan, which tries every site with
// every single fault, and then random draws. It also shrinks a scenario that failed.
package search

import (
	"slices"
	"sync"
	"testing"

	"pgregory.net/rapid"

	"github.com/squall/squall/faults"
	"github.com/squall/squall/internal/samples"
	"github.com/squall/squall/properties/internal/play"
	"github.com/squall/squall/scenarios"
)

// firstDraw is past the end of any plan, so a run from here on needs no planning.
const firstDraw = 100_000

// Search is the runs of one suite. Run n depends only on the suite and n, so workers
// need share nothing. It is not safe for concurrent use.
type Search struct {
	player   *play.Player
	workload scenarios.Workload
	// kinds are the kinds of fault that may be used. It is never nil.
	kinds   []string
	samples *samples.Set
	// drawn returns the generator of random workloads.
	drawn func() (*rapid.Generator[scenarios.Scenario], error)

	plan     *plan
	mobility *mobility
	// aimed has the faults for the workload of the latest block of draws.
	aimed struct {
		block  uint64
		faults *rapid.Generator[[]faults.Fault]
	}
}

// New reads a workload's samples. It plays nothing.
func New(player *play.Player, workload scenarios.Workload, kinds []string) (*Search, error) {
	in := samples.Input{CRDPaths: slices.Concat(player.World.CRDs, player.World.Install), CRDYAML: player.World.InstallYAML}
	in.Deploy, in.HelmValues = player.World.Deploy, player.World.HelmValues
	if workload.Scenarios == nil {
		in.Paths, in.YAML = workload.Paths, workload.YAML
	}
	set, err := samples.Read(in)
	if err != nil {
		return nil, err
	}
	if len(set.Subjects)+len(set.Supporting) == 0 && workload.Steps == nil && workload.Scenarios == nil {
		return nil, samples.ErrNone
	}
	player.Origins = set.Origins
	s := &Search{player: player, workload: workload, kinds: append([]string{}, kinds...), samples: set}
	s.drawn = sync.OnceValues(func() (*rapid.Generator[scenarios.Scenario], error) { return workload.Generator(player.World) })
	return s, nil
}

// Inputs is a digest of the samples, the CRDs and the manifests to install.
func (s *Search) Inputs() string { return s.samples.Digest }

// Try plays run n: that of the plan, which starts at 1, or past its end a random draw.
func (s *Search) Try(t *testing.T, n uint64) (play.Outcome, error) {
	run, err := s.planned(t, n)
	if err != nil {
		return play.Outcome{}, err
	}
	if run == nil {
		return s.draw(t, n)
	}
	scenario, err := run.scenario(t)
	if err != nil {
		return play.Outcome{}, err
	}
	return s.player.Play(t, scenario)
}

// Number returns the run that a soak plays in some place: that of the plan or, past its end, the draw of a seed.
func (s *Search) Number(t *testing.T, place, seed uint64) (uint64, error) {
	if run, err := s.planned(t, place); run != nil || err != nil {
		return place, err
	}
	if seed < firstDraw {
		seed += firstDraw
	}
	return seed, nil
}

// planned returns nil for a run that is not in the plan.
func (s *Search) planned(t *testing.T, n uint64) (*planned, error) {
	if n == 0 || n >= firstDraw {
		return nil, nil
	}
	return s.thePlan().run(t, int(n))
}

func (s *Search) thePlan() *plan {
	if s.plan == nil {
		s.plan = newPlan(s)
	}
	return s.plan
}

func (s *Search) allows(list ...faults.Fault) bool {
	return !slices.ContainsFunc(list, func(f faults.Fault) bool { return !slices.Contains(s.kinds, f.Kind) })
}

// Progress is how much of the plan the runs so far have covered.
type Progress struct {
	// Planned counts the plan's runs. Generated edits may reach new sites, which add more at its end.
	Planned int
	// Sites counts the sites, Begun those that had a fault, and Done those that had every one.
	Sites, Begun, Done int
	// Untried names the sites that had no fault.
	Untried []string
	// Unchanged are the fields of the specs that no edit so far has changed.
	Unchanged []string
	// Notes say what the plan leaves out, and why.
	Notes []string
}

// Progress surveys what is left to survey, and counts the runs from first to last as played.
func (s *Search) Progress(t *testing.T, first, last uint64) (Progress, error) {
	return s.thePlan().progress(t, func(n uint64) bool { return first <= n && n <= last })
}

// ProgressOf is [Search.Progress] for the places, in order, that a soak's workers have played among them.
func (s *Search) ProgressOf(t *testing.T, places []uint64) (Progress, error) {
	if len(places) > 0 { // Another worker may have planned further than this one.
		if _, err := s.planned(t, min(places[len(places)-1], firstDraw-1)); err != nil {
			return Progress{}, err
		}
	}
	return s.thePlan().progress(t, func(n uint64) bool {
		_, played := slices.BinarySearch(places, n)
		return played
	})
}
