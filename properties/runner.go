package properties

import (
	"errors"
	"sync"
	"testing"

	"pgregory.net/rapid"

	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/properties/internal/play"
	"github.com/squall/squall/properties/internal/search"
	"github.com/squall/squall/scenarios"
	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/trace"
)

// Runner plays, judges and shrinks the scenarios of one suite. [Check] is built on
// it, and so can be a search of your own, with rapid or gopter. Each method needs a
// *testing.T to host its runs, and leaves that test's outcome to the caller.
type Runner struct {
	// turn guards the player and the search, which keep what runs share.
	turn   *sync.Mutex
	player *play.Player
	search *search.Search
	kinds  []string
}

// NewRunner checks a suite and reads its samples.
func NewRunner(suite Suite) (*Runner, error) {
	world, err := suite.world()
	if err != nil {
		return nil, err
	}
	kinds, err := suite.kinds()
	if err = errors.Join(err, suite.Rules.check()); err != nil {
		return nil, err
	}
	player := &play.Player{World: world, Rules: suite.Rules.internal(), Actions: suite.Workload.Actions, Expected: map[judge.Identity]bool{}}
	player.Rules.Tolerate, player.Rules.RealTime = suite.Tolerate, world.Backend != sim.Virtual
	r := &Runner{turn: &sync.Mutex{}, player: player, kinds: kinds}
	if r.search, err = search.New(player, suite.Workload, kinds); err != nil {
		return nil, err
	}
	return r, nil
}

func (r *Runner) inTurn(run func() (play.Outcome, error)) (Outcome, error) {
	r.turn.Lock()
	defer r.turn.Unlock()
	o, err := run()
	return judgedOutcome(o), err
}

// Play plays one scenario and judges it. An error means bad input or a broken suite.
func (r *Runner) Play(t *testing.T, scenario scenarios.Scenario) (Outcome, error) {
	return r.inTurn(func() (play.Outcome, error) { return r.player.Play(t, scenario) })
}

// Try plays one run of the default search. From 1 on, the runs are those of the plan,
// which tries every site with every single fault. Past its end, and at 0, the number is
// the seed of a random draw. It is quickest to ask for them in order.
func (r *Runner) Try(t *testing.T, seed uint64) (Outcome, error) {
	return r.inTurn(func() (play.Outcome, error) { return r.search.Try(t, seed) })
}

// Shake plays a workload under faults drawn from its seed, in place of any that it has.
// If the workload already fails with no faults, that is the outcome.
func (r *Runner) Shake(t *testing.T, workload scenarios.Scenario) (Outcome, error) {
	return r.inTurn(func() (play.Outcome, error) { return r.search.Shake(t, workload) })
}

// Draw is a random run with every choice left to rapid, for use in rapid.Check.
func (r *Runner) Draw(t *testing.T, source *rapid.T) (Outcome, error) {
	return r.inTurn(func() (play.Outcome, error) { return r.search.Draw(t, source) })
}

// Shrink returns the simplest scenario that it can find, in 150 attempts, in which the
// first violation's invariant still fails for the same cause. failure's verdict must be [Fail].
func (r *Runner) Shrink(t *testing.T, failure Outcome) Finding {
	r.turn.Lock()
	defer r.turn.Unlock()
	j := judge.Judgement{Verdict: judge.Fail, Violations: failure.Violations, Warnings: failure.Warnings, Judged: failure.Judged}
	return r.shrink(t, play.Outcome{Scenario: failure.Scenario, Trace: failure.Trace, Judgement: j}, failure.Violations[0])
}

func (r *Runner) shrink(t *testing.T, failure play.Outcome, v trace.Violation) Finding {
	bug := judge.IdentityOf(v)
	shrunk := r.search.Shrink(t, failure, bug)
	finding := findingOf(shrunk.Outcome, shrunk.Violations[bug.In(shrunk.Violations)])
	finding.Original, finding.Recurred, finding.Replays = failure.Scenario, shrunk.Recurred, shrunk.Replays
	return finding
}
