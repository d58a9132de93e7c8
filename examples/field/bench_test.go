//go:build unix

package field_test

import (
	"testing"

	"github.com/squall/squall/internal/testkit/fieldbench"
)

// This measures Squall itself on real operators. Your own suite needs nothing like it.

func TestBenchJobSet(t *testing.T) {
	fieldbench.Measure(t, jobSetSuite,
		fieldbench.Bug{Name: "never-completes", Invariant: "converges", Text: "Completed"},
		fieldbench.Bug{Name: "series-outlive-jobsets", Invariant: "bounded-growth", Text: "jobset_"},
		fieldbench.Bug{Name: "namesake-completes", Invariant: "stands-alone", Text: "without ever having"})
}

func TestBenchAlertmanager(t *testing.T) {
	fieldbench.Measure(t, alertmanagerSuite,
		fieldbench.Bug{Name: "statefulset-lost", Invariant: "converges", Text: "0 live statefulsets"},
		fieldbench.Bug{Name: "status-outlives-object", Invariant: "no-stale-entries", Text: "statusByObject"},
		fieldbench.Bug{Name: "children-not-watched", Invariant: "restart-changes-nothing", Text: "create services"})
}
