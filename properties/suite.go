package properties

import (
	"errors"
	"fmt"
	"slices"

	"pgregory.net/rapid"

	"github.com/squall/squall/faults"
	"github.com/squall/squall/internal/suggest"
	"github.com/squall/squall/scenarios"
	"github.com/squall/squall/sim"
)

// Suite is an operator and how to test it. The first three fields are enough.
type Suite struct {
	// CRDs are files or folders of CustomResourceDefinitions.
	CRDs     []string
	Workload scenarios.Workload
	// Operator is built by [sim.Manager] or [sim.Client].
	Operator sim.Program
	// Replicas of Operator. Above 1, a manager uses leader election.
	Replicas int

	// World has the rest of the world: more operators, programs for images, stubs
	// and nodes. Its Seed is not used.
	World sim.Options
	// Rules add, tune and turn off invariants.
	Rules Rules
	// Faults are the kinds of fault to draw from. The default is all of them.
	Faults []string
	// SkipFaults turns kinds of fault off by name.
	SkipFaults []string
	// Tolerate lists text found in the names of unmodelled features that you know do
	// not matter to this operator. They then leave a run conclusive.
	Tolerate []string

	// Runs is how many seeds a test tries. The default is 100.
	Runs int
	// Name is the folder under testdata/squall that holds the test's saved
	// scenarios. The default is the test's name.
	Name string
}

// Runner plays, judges and shrinks the scenarios of one suite. [Check] is built on
// it, and so can be a search of your own, with rapid or gopter. Each method needs a
// *testing.T to host its runs, and leaves that test's outcome to the caller.
type Runner struct {
	suite     Suite
	world     sim.Options
	kinds     []string
	workloads *rapid.Generator[scenarios.Scenario]
	// isolated plays a run in a process of its own, if that was asked for.
	isolated *isolation
	// beforeRun, if set, is told of each world that is about to start.
	beforeRun func(scenarios.Scenario)
}

// NewRunner checks a suite and reads its samples.
func NewRunner(suite Suite) (*Runner, error) {
	r := &Runner{suite: suite, world: suite.World}
	r.suite.Rules.realTime = r.world.Backend != sim.Virtual
	r.world.CRDs = slices.Concat(suite.CRDs, suite.World.CRDs)
	if suite.Operator != nil {
		r.world.Operators = slices.Concat([]sim.Operator{{Program: suite.Operator, Replicas: suite.Replicas}}, suite.World.Operators)
	}
	if len(r.world.Operators) == 0 {
		return nil, errors.New("the suite has no operator: set Suite.Operator with sim.Manager or sim.Client")
	}
	if slices.Contains(suite.Tolerate, "") {
		return nil, errors.New("the list in Suite.Tolerate has an empty text, which would accept everything")
	}
	if err := errors.Join(r.chooseFaults(), checkRules(suite.Rules)); err != nil {
		return nil, err
	}
	var err error
	if r.workloads, err = suite.Workload.Generator(r.world); err != nil {
		return nil, err
	}
	return r, nil
}

func (r *Runner) chooseFaults() error {
	var known []string
	for _, kind := range faults.Kinds() {
		known = append(known, kind.Name)
	}
	if err := checkNames("fault", slices.Concat(r.suite.Faults, r.suite.SkipFaults), known); err != nil {
		return err
	}
	r.kinds = slices.DeleteFunc(known, func(kind string) bool {
		return slices.Contains(r.suite.SkipFaults, kind) || len(r.suite.Faults) > 0 && !slices.Contains(r.suite.Faults, kind)
	})
	return nil
}

func checkRules(rules Rules) error {
	var known []string
	for _, invariant := range slices.Concat(Builtin(), rules.Invariants) {
		if invariant.Name == "" || invariant.Check == nil || slices.Contains(known, invariant.Name) {
			return fmt.Errorf("the invariant %q needs a Check and a name of its own", invariant.Name)
		}
		known = append(known, invariant.Name)
	}
	return checkNames("invariant", rules.Skip, known)
}

func checkNames(what string, names, known []string) error {
	for _, name := range names {
		if !slices.Contains(known, name) {
			return fmt.Errorf("there is no %s named %q%s", what, name, suggest.Nearest(name, known))
		}
	}
	return nil
}
