package catalog_test

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/client-go/features"
	featuretesting "k8s.io/client-go/features/testing"

	"github.com/squall/squall/faults"
	"github.com/squall/squall/properties"
	"github.com/squall/squall/scenarios"
	"github.com/squall/squall/scenarios/catalog"
)

func patternDefects() []catalog.Defect {
	return slices.DeleteFunc(catalog.Defects(), func(d catalog.Defect) bool { return d.Target != d.Name })
}

func patternRunner(t *testing.T, name string, defects ...string) *properties.Runner {
	t.Helper()
	suite, err := catalog.Suite(name, defects...)
	require.NoError(t, err)
	require.Zero(t, suite.Rules, "a pattern is judged by the defaults")
	runner, err := properties.NewRunner(suite)
	require.NoError(t, err)
	return runner
}

func TestPropertyPatterns(t *testing.T) {
	const seedsEach = 3
	for i, pattern := range patternDefects() {
		t.Run(pattern.Name, func(t *testing.T) {
			runner := patternRunner(t, pattern.Name)
			for n := range seedsEach {
				seed := uint64(i*seedsEach + n)
				o, err := runner.Try(t, seed)
				require.NoError(t, err)
				require.Equal(t, properties.Pass, o.Verdict, "seed %d: %v %v under %v", seed, o.Violations, o.Inconclusive, o.Scenario.Faults)
			}
		})
	}
}

func TestPatternsFailForTheReportedReason(t *testing.T) {
	reasons := map[string]string{
		"status-hot-loop":                "update clusters/small/status",
		"watch-not-resumed":              "did not watch pods again after the watch expired",
		"tombstone-panic":                "DeletedFinalStateUnknown",
		"stale-cache-duplicates":         "had 2 live pods",
		"stale-cache-false-failure":      "status.phase Failed, against Running",
		"namesake-inherits-expectations": "status.phase Progressing, against Ready",
		"crash-before-status":            "status.phase Failed, against Running",
		"crash-during-resize":            "storage 10Gi, against 15Gi",
		"stale-server-delete":            "deleted statefulsets/queue",
		"missed-terminating-state":       "data-queue-1 was left behind",
		"lost-reply-as-failure":          "status.phase Failed, against Running",
		"timeout-as-success":             "status.phase Progressing, against Ready",
		"finalizer-blocks-namespace":     "still held by the finalizer",
		"cleanup-only-on-event":          "pods/stream-driver outlived tasks/stream",
		"map-leak":                       "remoteReconciler.deleted still has an entry",
		"goroutine-leak":                 "goroutines started at patterns/goroutine_leak.go",
		"two-leaders":                    "took over its lease",
		"init-failure-hangs":             "pods/report-driver has been Failed",
		"image-pull-hangs":               "unable to pull its image",
		"rejected-pods-pile-up":          "failed pods of clusters/small piled up",
		"merge-patch-lost-update":        "erased metadata.finalizers",
		"budget-blocks-drain":            "poddisruptionbudgets/small never lets",
		"outside-resource-duplicated":    "made 2 outside resources by POST cloud.squall.test/networks",
		"relist-storm":                   "list nodes",
		"optional-section-panics":        "nil pointer dereference",
		"removed-field-stays":            "tolerations",
		"child-not-watched":              "roles/blog",
		"fights-autoscaler":              "undid the autoscaler's scaling of deployments/shop",
		"role-lacks-verb":                "resources=horizontalpodautoscalers,verbs=delete",
		"upgrade-changes-selector":       "field is immutable",
	}
	require.Len(t, patternDefects(), len(reasons))
	for _, pattern := range patternDefects() {
		t.Run(pattern.Name, func(t *testing.T) {
			require.Contains(t, reasons, pattern.Name)
			scenario, err := scenarios.Load(filepath.Join("patterns", pattern.Name+".yaml"))
			require.NoError(t, err)
			assert.True(t, strings.HasPrefix(scenario.Description, pattern.Summary), "the description starts with the summary")

			if slices.ContainsFunc(scenario.Faults, func(f faults.Fault) bool { return f.Kind == faults.StaleReplica }) {
				// From client-go 0.35 an informer starts with a streaming list, which is never stale.
				featuretesting.SetFeatureDuringTest(t, features.WatchListClient, false)
			}
			faulty, err := patternRunner(t, pattern.Name, scenario.Defects...).Play(t, scenario)
			require.NoError(t, err)
			require.NotEmpty(t, faulty.Violations)
			assert.Equal(t, scenario.Finding.Invariant, faulty.Violations[0].Invariant)
			assert.Contains(t, faulty.Violations[0].Message, reasons[pattern.Name])

			fixed, err := patternRunner(t, pattern.Name).Play(t, scenario)
			require.NoError(t, err)
			assert.Equal(t, properties.Pass, fixed.Verdict, "%v %v", fixed.Violations, fixed.Inconclusive)
		})
	}
}
