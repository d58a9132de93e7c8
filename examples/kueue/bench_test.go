//go:build unix

package kueue_test

import (
	"testing"

	"github.com/squall/squall/internal/testkit/fieldbench"
)

// This measures Squall itself on real operators. Your own suite needs nothing like it.

func TestBenchKueue(t *testing.T) {
	fieldbench.Measure(t, suite,
		fieldbench.Bug{Name: "workload-create-spins", Invariant: "backs-off", Text: "create workloads"},
		fieldbench.Bug{Name: "admission-spins", Invariant: "backs-off", Text: "patch workloads"},
		fieldbench.Bug{Name: "quota-exceeded", Invariant: "within-quota", Text: "CPUs"})
}
