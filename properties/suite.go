package properties

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/squall/squall/faults"
	"github.com/squall/squall/internal/text/suggest"
	"github.com/squall/squall/scenarios"
	"github.com/squall/squall/sim"
)

// Suite is an operator and how to test it. The first three fields are enough.
type Suite struct {
	// Deploy is what installs the operator: kustomizations, Helm charts or plain manifests.
	// See [sim.Options.Deploy].
	Deploy   []string
	Workload scenarios.Workload
	// Operator is built by [sim.Main], [sim.Manager] or [sim.Client].
	Operator sim.Program

	// CRDs are files or folders of CustomResourceDefinitions, beside any in Deploy.
	CRDs []string
	// ServiceAccount, as namespace/name, is whose roles bind the operator where Deploy
	// does not say. With neither, nothing is enforced.
	ServiceAccount string
	// Replicas of Operator. Above 1, a manager uses leader election.
	Replicas int

	// World has the rest of the world: more operators, programs for images, stubs
	// and nodes. Its Seed is not used.
	World sim.Options
	// Rules add, tune and turn off invariants.
	Rules Rules
	// Faults are the kinds of fault to use. The default is all of them.
	Faults []string
	// SkipFaults turns kinds of fault off by name.
	SkipFaults []string
	// Tolerate lists text found in the names of unmodelled features that you know do
	// not matter to this operator. They then leave a run conclusive.
	Tolerate []string

	// Runs is how many runs of the plan a test plays. The default is 300.
	Runs int
	// Name is the folder under testdata/squall that holds the test's saved
	// scenarios. The default is the test's name.
	Name string
}

// world returns the whole world of the suite.
func (s Suite) world() (sim.Options, error) {
	world := s.World
	world.CRDs = slices.Concat(s.CRDs, s.World.CRDs)
	world.Deploy, world.ServiceAccount = slices.Concat(s.Deploy, s.World.Deploy), cmp.Or(s.ServiceAccount, s.World.ServiceAccount)
	if s.Operator != nil {
		world.Operators = slices.Concat([]sim.Operator{{Program: s.Operator, Replicas: s.Replicas}}, s.World.Operators)
	}
	if len(world.Operators) == 0 {
		return world, errors.New("the suite has no operator: set Suite.Operator with sim.Main, sim.Manager or sim.Client")
	}
	if slices.Contains(s.Tolerate, "") {
		return world, errors.New("the list in Suite.Tolerate has an empty text, which would accept everything")
	}
	return world, nil
}

// kinds returns the kinds of fault that a search may use.
func (s Suite) kinds() ([]string, error) {
	var known []string
	for _, kind := range faults.Kinds() {
		known = append(known, kind.Name)
	}
	if err := checkNames("fault", slices.Concat(s.Faults, s.SkipFaults), known); err != nil {
		return nil, err
	}
	return slices.DeleteFunc(known, func(kind string) bool {
		return slices.Contains(s.SkipFaults, kind) || len(s.Faults) > 0 && !slices.Contains(s.Faults, kind)
	}), nil
}

func checkNames(what string, names, known []string) error {
	for _, name := range names {
		if !slices.Contains(known, name) {
			return fmt.Errorf("there is no %s named %q%s", what, name, suggest.Nearest(name, known))
		}
	}
	return nil
}
