//go:build unix

package kuberay_test

import (
	"testing"

	"github.com/squall/squall/internal/testkit/fieldbench"
)

// This measures Squall itself on real operators. Your own suite needs nothing like it.

func TestBenchKubeRay(t *testing.T) {
	fieldbench.Measure(t, suite,
		fieldbench.Bug{Name: "two-head-pods", Invariant: "no-duplicates", Text: "live pods"},
		fieldbench.Bug{Name: "namespace-never-goes", Invariant: "deletion-finishes", Text: "rayclusters/team-a/"},
		fieldbench.Bug{Name: "finalizer-outlives-fault-tolerance", Invariant: "deletion-finishes", Text: "rayclusters/durable"},
		fieldbench.Bug{Name: "namesake-loses-its-pods", Invariant: "no-stale-delete", Text: "-head-"},
		fieldbench.Bug{Name: "stale-scale-down", Invariant: "no-stale-delete", Text: "reconcilePods"},
		fieldbench.Bug{Name: "broken-head-stays", Invariant: "fresh-start", Text: "HeadPodReady"},
		fieldbench.Bug{Name: "broken-workers-stay", Invariant: "fresh-start", Text: "status.state"},
		fieldbench.Bug{Name: "service-type-ignored", Invariant: "fresh-start", Text: "spec.type"})
}
