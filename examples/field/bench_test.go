//go:build unix

package field_test

import (
	"testing"

	"github.com/squall/squall/internal/testkit/fieldbench"
	"github.com/squall/squall/properties"
	"github.com/squall/squall/scenarios"
	"github.com/squall/squall/sim"
)

// This measures Squall itself on real operators. Your own suite needs nothing like it.

// jobSetSuite does without Deploy, which the first release lacks.
func jobSetSuite(t *testing.T) properties.Suite {
	const module = "sigs.k8s.io/jobset"
	return properties.Suite{
		CRDs:     shipped(t, module, "config/components/crd/bases"),
		Workload: scenarios.Manifests("testdata/jobset.yaml"),
		Operator: jobSetOperator(t),
		World:    sim.Options{Install: shipped(t, module, "config/components/webhook/manifests.yaml")},
	}
}

func TestBenchJobSet(t *testing.T) {
	fieldbench.Measure(t, jobSetSuite,
		fieldbench.Bug{Name: "never-completes", Invariant: "converges", Text: "Completed"},
		fieldbench.Bug{Name: "series-outlive-jobsets", Invariant: "bounded-growth", Text: "jobset_"},
		fieldbench.Bug{Name: "namesake-completes", Invariant: "stands-alone", Text: "without ever having"},
		fieldbench.Bug{Name: "completions-missing", Invariant: "writes-are-valid", Text: "spec.completions"},
		fieldbench.Bug{Name: "followers-never-moved", Invariant: "reconciles-succeed", Text: "follower topology"})
}

func TestBenchAlertmanager(t *testing.T) {
	fieldbench.Measure(t, alertmanagerSuite,
		fieldbench.Bug{Name: "statefulset-lost", Invariant: "converges", Text: "0 live statefulsets"},
		fieldbench.Bug{Name: "status-outlives-object", Invariant: "no-stale-entries", Text: "statusByObject"},
		fieldbench.Bug{Name: "service-not-watched", Invariant: "restart-changes-nothing", Text: "create services"},
		fieldbench.Bug{Name: "metrics-outlive-object", Invariant: "no-stale-entries", Text: "metrics.resources"},
		fieldbench.Bug{Name: "deletion-missed", Invariant: "no-stale-entries", Text: "refTracker"},
		fieldbench.Bug{Name: "selector-dropped", Invariant: "same-outcome", Text: "status.selector"},
		fieldbench.Bug{Name: "name-too-long", Invariant: "writes-are-valid", Text: "create secrets"})
}
