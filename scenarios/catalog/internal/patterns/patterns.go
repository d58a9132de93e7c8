// Package patterns has a small operator for each reported kind of operator bug. Each
// is a model of the pattern in a report, not the original program.
//
// A pattern's file holds the faulty logic and its fix, as two functions that fit the
// same place in one of the shared reconcilers. The operators test the built-in
// invariants, so their suites have only what a project ships: manifests, roles and a snapshot.
package patterns

import (
	"errors"
	"net/http"
	"slices"

	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"pgregory.net/rapid"

	"github.com/squall/squall/properties"
	"github.com/squall/squall/scenarios"
	"github.com/squall/squall/scenarios/catalog/internal/target"
	"github.com/squall/squall/sim"
)

type pattern struct {
	name, summary   string
	samples         samples
	replicas        int
	stubs           map[string]func() http.Handler
	faulty, correct sim.Program
	// Roles, if any, bind the operator.
	faultyRoles, correctRoles string
	// snapshot, if any, is the settled cluster of an earlier release.
	snapshot []byte
}

var table = []pattern{
	statusHotLoop,
	watchNotResumed,
	tombstonePanic,
	staleCacheDuplicates,
	staleCacheFalseFailure,
	namesakeInheritsExpectations,
	crashBeforeStatus,
	crashDuringResize,
	staleServerDelete,
	missedTerminatingState,
	lostReplyAsFailure,
	timeoutAsSuccess,
	finalizerBlocksNamespace,
	cleanupOnlyOnEvent,
	mapLeak,
	goroutineLeak,
	twoLeaders,
	initFailureHangs,
	imagePullHangs,
	rejectedPodsPileUp,
	mergePatchLostUpdate,
	budgetBlocksDrain,
	relistStorm,
	optionalSectionPanics,
	removedFieldStays,
	childNotWatched,
	fightsAutoscaler,
	outsideResourceDuplicated,
	roleLacksVerb,
	upgradeChangesSelector,
}

// Targets returns one target for each pattern, named after its one defect.
func Targets() []target.Target {
	var targets []target.Target
	for _, p := range table {
		targets = append(targets, target.Target{Name: p.name, Defects: []target.Defect{{Name: p.name, Summary: p.summary}}, Suite: p.suite})
	}
	return targets
}

func (p pattern) suite(defects []string) properties.Suite {
	operator, roles := p.correct, p.correctRoles
	if slices.Contains(defects, p.name) {
		operator, roles = p.faulty, p.faultyRoles
	}
	suite := properties.Suite{
		World:    sim.Options{Stubs: p.stubs, InstallYAML: []string{p.samples.crd}},
		Workload: scenarios.Workload{YAML: []string{p.samples.manifests}},
		Operator: operator,
		Replicas: p.replicas,
	}
	if roles != "" {
		suite.ServiceAccount, suite.World.InstallYAML = account, append(suite.World.InstallYAML, roles)
	}
	if p.snapshot != nil {
		suite.Workload.Scenarios = p.upgradeOr(suite.Workload, suite.World)
	}
	return suite
}

// upgradeOr draws the snapshot as often as a workload of the samples. A user's test finds
// its snapshots under testdata, which a built-in target does not have.
func (p pattern) upgradeOr(workload scenarios.Workload, world sim.Options) *rapid.Generator[scenarios.Scenario] {
	upgrade, parseErr := scenarios.Parse(p.name, p.snapshot)
	fresh, err := workload.Generator(world)
	utilruntime.Must(errors.Join(parseErr, err))
	return rapid.OneOf(rapid.Just(upgrade), fresh)
}
