package catalog_test

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/squall/squall/operator/api"
	"github.com/squall/squall/properties"
	"github.com/squall/squall/scenarios"
	"github.com/squall/squall/scenarios/catalog"
	"github.com/squall/squall/scenarios/catalog/internal/spark/programs/facts"
	"github.com/squall/squall/sim/trace"
)

func sparkRunner(t *testing.T, defects ...string) *properties.Runner {
	t.Helper()
	suite, err := catalog.Suite("spark", defects...)
	require.NoError(t, err)
	runner, err := properties.NewRunner(suite)
	require.NoError(t, err)
	return runner
}

func sparkScenario(t *testing.T, name string) scenarios.Scenario {
	t.Helper()
	scenario, err := scenarios.Load(filepath.Join("spark", name+".yaml"))
	require.NoError(t, err)
	return scenario
}

func playSpark(t *testing.T, scenario scenarios.Scenario, defects ...string) properties.Outcome {
	t.Helper()
	outcome, err := sparkRunner(t, defects...).Play(t, scenario)
	require.NoError(t, err)
	return outcome
}

func requireSparkPasses(t *testing.T, o properties.Outcome) {
	t.Helper()
	require.Equal(t, properties.Pass, o.Verdict, "%v %v under %v", o.Violations, o.Inconclusive, o.Scenario.Faults)
}

// sparkStates returns the states that the objects of a resource went through.
func sparkStates(o properties.Outcome, resource string) []api.StateName {
	var states []api.StateName
	for write := range o.Trace.Of(trace.Write) {
		if u, ok := write.Change.Object.(*unstructured.Unstructured); ok && write.Change.Resource == resource {
			if state, found, _ := unstructured.NestedString(u.Object, "status", "currentState", "currentStateSummary"); found {
				states = append(states, api.StateName(state))
			}
		}
	}
	return slices.Compact(states)
}

func sparkFacts(o properties.Outcome, name string) []*trace.Event {
	return slices.DeleteFunc(slices.Collect(o.Trace.Of(trace.Fact)), func(fact *trace.Event) bool { return fact.Name != name })
}

func TestPropertySpark(t *testing.T) {
	suite, err := catalog.Suite("spark")
	require.NoError(t, err)
	suite.Runs = 40
	properties.Check(t, suite)
}

func TestSparkDefectsFailForTheReportedReason(t *testing.T) {
	reasons := map[string]string{
		"park-fails-cluster":          "SparkCluster shared failed for good",
		"retry-key-no-owner":          "after 1 of its 3 attempts",
		"retry-no-due-time":           "before the server allowed it",
		"retry-replays-init":          "while the create of services/pi-0-driver-svc was parked",
		"retry-entry-left":            "whose create has ended",
		"retry-no-sweep":              "Reconciler.retries.entries still has an entry",
		"retry-ignores-hint":          "before the server allowed it",
		"worker-policy-blocks-driver": "the NetworkPolicy default/shared-worker stops pods/pi-0-driver",
		"init-error-unseen":           "the init container injected of",
		"init-error-as-phase":         "the init container injected of",
		"pending-forever":             "stayed Pending",
		"failed-pods-pile-up":         "left the failed executor pod",
		"abort-while-healthy":         "had 1 healthy executor and needed 1",
		"idle-at-limit":               "neither asked for more nor ended",
		"watch-gone-as-finished":      "while its driver pod was Running",
		"decommission-ignored":        "after its notice",
		"decommission-whole-node":     "given no notice",
		"decommission-never-exits":    "did not exit",
		"blocks-not-migrated":         "had time to move it",
	}
	for _, defect := range catalog.Defects() {
		if defect.Target != "spark" {
			continue
		}
		t.Run(defect.Name, func(t *testing.T) {
			require.Contains(t, reasons, defect.Name)
			scenario := sparkScenario(t, defect.Name)
			broken := playSpark(t, scenario, scenario.Defects...)
			require.NotEmpty(t, broken.Violations)
			assert.Equal(t, scenario.Finding.Invariant, broken.Violations[0].Invariant)
			assert.Contains(t, broken.Violations[0].Message, reasons[defect.Name])
			requireSparkPasses(t, playSpark(t, scenario))
		})
	}
}

func TestSparkClientMeets410OnReconnecting(t *testing.T) {
	outcome := playSpark(t, sparkScenario(t, "watch-gone-as-finished"))
	var ends []string
	for end := range outcome.Trace.Of(trace.WatchEnd) {
		if strings.HasPrefix(end.Process, "spark-submit") && end.At >= time.Hour && end.At < time.Hour+time.Minute {
			ends = append(ends, end.Name)
		}
	}
	assert.Equal(t, []string{trace.WatchClosed, trace.WatchExpired}, ends)
	finished := sparkFacts(outcome, facts.ClientFinished)
	require.Len(t, finished, 1)
	assert.Equal(t, "Succeeded", finished[0].Fields[facts.KeyPhase])
}

func TestSparkWorkerPolicyHidesUntilAResultIsLarge(t *testing.T) {
	const defect = "worker-policy-blocks-driver"
	scenario := sparkScenario(t, defect)
	assert.Contains(t, sparkStates(playSpark(t, scenario), "sparkapplications"), api.Succeeded)

	large := playSpark(t, scenario, defect)
	lost := sparkFacts(large, facts.TaskResultLost)
	require.Len(t, lost, 4)
	assert.Equal(t, facts.FetchTimeout, lost[0].Fields[facts.KeyReason])
	assert.Len(t, sparkFacts(large, facts.ApplicationAborted), 1)
	assert.Contains(t, sparkStates(large, "sparkapplications"), api.Failed)
	assert.Equal(t, []api.StateName{api.Submitted, api.RunningHealthy}, sparkStates(large, "sparkclusters"))

	unstructured.RemoveNestedField(scenario.Manifests[1].Object, "spec", "sparkConf", "spark.model.resultSize")
	small := playSpark(t, scenario, defect)
	assert.Contains(t, sparkStates(small, "sparkapplications"), api.Succeeded)
	require.Len(t, small.Violations, 1)
	assert.Equal(t, "reachable", small.Violations[0].Invariant)
	assert.Contains(t, small.Violations[0].Message, "default/shared-worker")
}

func TestSparkRunsUsersManifests(t *testing.T) {
	tests := map[string]struct {
		reaches  api.StateName
		runsTask bool
	}{
		"dynamic":        {api.Succeeded, true},
		"v1beta1":        {api.Succeeded, true},
		"templates":      {api.Succeeded, true},
		"mixed":          {api.Succeeded, true},
		"attached":       {api.Succeeded, true},
		"server":         {api.RunningHealthy, false},
		"absent-cluster": {api.Failed, false},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			scenario, err := scenarios.Plain(filepath.Join("testdata", "spark", name+".yaml"))
			require.NoError(t, err)
			calm := playSpark(t, scenario)
			requireSparkPasses(t, calm)
			states := sparkStates(calm, "sparkapplications")
			assert.Contains(t, states, test.reaches)
			assert.Equal(t, test.reaches.IsStopping(), states[len(states)-1].IsTerminal())
			assert.Equal(t, test.runsTask, len(sparkFacts(calm, facts.TaskFinished)) > 0)

			scenario.Seed = 1
			shaken, err := sparkRunner(t).Shake(t, scenario)
			require.NoError(t, err)
			requireSparkPasses(t, shaken)
			assert.NotEmpty(t, shaken.Scenario.Faults)
		})
	}
}
