//go:build unix

package sparkoperator_test

import (
	"testing"

	"github.com/squall/squall/internal/testkit/fieldbench"
)

// This measures Squall itself on real operators. Your own suite needs nothing like it.

func TestBenchSpark(t *testing.T) {
	fieldbench.Measure(t, suite,
		fieldbench.Bug{Name: "conflict-fails-job", Invariant: "same-outcome", Text: "state FAILED"},
		fieldbench.Bug{Name: "image-pull-unreported", Invariant: "child-failure-noticed", Text: "pull its image"},
		fieldbench.Bug{Name: "unschedulable-unreported", Invariant: "child-failure-noticed", Text: "unschedulable"},
		fieldbench.Bug{Name: "stuck-invalidating", Invariant: "converges", Text: "INVALIDATING"},
		fieldbench.Bug{Name: "edit-missed-while-down", Invariant: "same-outcome", Text: "3 live pods"},
		fieldbench.Bug{Name: "rerun-missed-while-down", Invariant: "same-outcome", Text: "no new pods"},
		fieldbench.Bug{Name: "edit-lost", Invariant: "converges", Text: "RUNNING, against COMPLETED"},
		fieldbench.Bug{Name: "lagging-cache-fails-driver", Invariant: "same-outcome", Text: "failed applicationState.state=SUBMITTED"},
		fieldbench.Bug{Name: "stuck-pending-rerun", Invariant: "converges", Text: "PENDING_RERUN"})
}
