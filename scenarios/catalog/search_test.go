package catalog_test

import (
	"flag"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/squall/squall/properties"
	"github.com/squall/squall/scenarios/catalog"
	"github.com/squall/squall/sim/trace"
)

var searchRuns = flag.Uint64("catalog.runs", 0, "search each defect, and each correct operator, for this many runs")

func searched(t *testing.T, target string, defects ...string) *properties.Runner {
	t.Helper()
	if *searchRuns == 0 {
		t.Skip("this takes minutes: use make catalog")
	}
	suite, err := catalog.Suite(target, defects...)
	require.NoError(t, err)
	runner, err := properties.NewRunner(suite)
	require.NoError(t, err)
	return runner
}

// A defect counts as found only by the invariant that its scenario names.
func TestTheSearchFindsEveryDefect(t *testing.T) {
	saved, err := catalog.Scenarios()
	require.NoError(t, err)
	for _, scenario := range saved {
		t.Run(scenario.Name, func(t *testing.T) {
			runner := searched(t, scenario.Target, scenario.Defects...)
			for n := uint64(1); n <= *searchRuns; n++ {
				o, err := runner.Try(t, n)
				require.NoError(t, err)
				if slices.ContainsFunc(o.Violations, func(v trace.Violation) bool { return v.Invariant == scenario.Finding.Invariant }) {
					t.Logf("found at run %d", n)
					return
				}
			}
			t.Errorf("not found in %d runs", *searchRuns)
		})
	}
}

func TestTheSearchPassesEveryCorrectOperator(t *testing.T) {
	var targets []string
	for _, defect := range catalog.Defects() {
		targets = append(targets, defect.Target)
	}
	for _, target := range slices.Compact(targets) {
		t.Run(target, func(t *testing.T) {
			runner, seen := searched(t, target), map[string]bool{}
			for n := uint64(1); n <= *searchRuns; n++ {
				o, err := runner.Try(t, n)
				require.NoError(t, err)
				reason := strings.Join(o.Inconclusive, "; ")
				if o.Verdict == properties.Fail {
					reason = o.Violations[0].Invariant + " " + o.Violations[0].Cause
				}
				if reason != "" && !seen[reason] {
					seen[reason] = true
					t.Errorf("run %d: %s: %v\n%s", n, reason, o.Violations, o.Scenario)
				}
			}
		})
	}
}
