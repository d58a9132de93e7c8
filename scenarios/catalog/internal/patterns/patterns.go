// Package patterns has a small operator for each reported kind of operator bug. Each
// is a model of the pattern in a report, not the original program.
//
// A pattern's file holds the faulty logic and its fix, as two functions that fit the
// same place in one of the shared reconcilers. The operators test the built-in
// invariants, so their suites have sample manifests and nothing else.
package patterns

import (
	"net/http"
	"slices"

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
	operator := p.correct
	if slices.Contains(defects, p.name) {
		operator = p.faulty
	}
	return properties.Suite{
		World:    sim.Options{Stubs: p.stubs, InstallYAML: []string{p.samples.crd}},
		Workload: scenarios.Workload{YAML: []string{p.samples.manifests}},
		Operator: operator,
		Replicas: p.replicas,
	}
}
