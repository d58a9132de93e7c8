package properties_test

// These are the manual's snippets. They are tests, since a run needs a *testing.T.

import (
	"context"
	"fmt"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/rest"
	"pgregory.net/rapid"

	"github.com/squall/squall/faults"
	"github.com/squall/squall/internal/testkit/mirror"
	"github.com/squall/squall/properties"
	"github.com/squall/squall/scenarios"
	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/trace"
)

const exampleScenario = `
apiVersion: squall/v1
kind: Scenario
steps:
  - {apply: ConfigMap/a}
  - {apply: NetworkPolicy/closed}
  - {apply: Pod/driver}
  - {apply: Pod/worker, settle: true}
  - {delete: ConfigMap/a}
manifests:
  - ` + mirror.Sample + `
  - {apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {name: closed}, spec: {podSelector: {}}}
  - {apiVersion: v1, kind: Pod, metadata: {name: driver, labels: {role: driver}}, spec: {containers: [{name: c, image: i}]}}
  - {apiVersion: v1, kind: Pod, metadata: {name: worker, labels: {role: worker}}, spec: {containers: [{name: c, image: i}]}}
`

func exampleRunner(t *testing.T, suite properties.Suite) *properties.Runner {
	suite.Workload.YAML = []string{mirror.Samples}
	runner, err := properties.NewRunner(suite)
	require.NoError(t, err)
	return runner
}

// exampleViolations names the invariants that exampleScenario breaks.
func exampleViolations(t *testing.T, suite properties.Suite, under ...faults.Fault) (names []string) {
	scenario, err := scenarios.Parse("example", []byte(exampleScenario))
	require.NoError(t, err)
	scenario.Faults = under
	outcome, err := exampleRunner(t, suite).Play(t, scenario)
	require.NoError(t, err)
	require.Empty(t, outcome.Inconclusive)
	for _, violation := range outcome.Violations {
		names = append(names, violation.Invariant)
	}
	return names
}

func TestExampleOfTuning(t *testing.T) {
	suite := properties.Suite{
		Operator: mirror.Program(mirror.Remembers),
		Rules: properties.Rules{
			Skip:         []string{"drain-finishes"},
			IgnoreProbes: []string{"Reconciler.seen"},
		},
	}
	assert.Empty(t, exampleViolations(t, suite))
	suite.Rules.IgnoreProbes = nil
	assert.Equal(t, []string{"no-stale-entries"}, exampleViolations(t, suite))
}

func TestExampleOfStrictness(t *testing.T) {
	suite := properties.Suite{Operator: mirror.Program(mirror.Sound)}
	storm := faults.Fault{Kind: faults.Throttle, Match: trace.Match{Verb: "create"}, Times: 12}
	assert.Empty(t, exampleViolations(t, suite, storm))
	suite.Rules = properties.Rules{Strict: []trace.Match{{Verb: "create"}}}
	assert.Equal(t, []string{"retry-after"}, exampleViolations(t, suite, storm))
}

func TestExampleOfFlows(t *testing.T) {
	rules := properties.Rules{
		Flows: []properties.Flow{{
			From: map[string]string{"role": "driver"},
			To:   map[string]string{"role": "worker"},
			Port: 7078,
		}},
	}
	assert.Equal(t, []string{"reachable"}, exampleViolations(t, properties.Suite{Operator: mirror.Program(mirror.Sound), Rules: rules}))
}

func TestExampleOfAnInvariant(t *testing.T) {
	for limit, want := range map[int][]string{1: {"pods-within-limit"}, 2: nil} {
		suite := properties.Suite{Operator: mirror.Program(mirror.Sound)}
		withinLimit := properties.Always("pods-within-limit", func(s *properties.State) error {
			if pods := properties.List[corev1.Pod](s, "pods"); len(pods) > limit {
				return fmt.Errorf("%d pods, but at most %d are allowed", len(pods), limit)
			}
			return nil
		})
		suite.Rules.Invariants = append(suite.Rules.Invariants, withinLimit)
		assert.Equal(t, want, exampleViolations(t, suite))
	}
}

func TestExampleOfProbes(t *testing.T) {
	operator := sim.Client(func(ctx context.Context, _ *rest.Config) error {
		controller := &struct{ seen map[string]bool }{map[string]bool{"default/a": true}}
		var sessions []string
		sim.Current().Probe("Controller", controller)
		sim.Current().Gauge("open sessions", func() int { return len(sessions) })
		<-ctx.Done()
		return nil
	})
	record := sim.Test(t, sim.Options{Operators: []sim.Operator{{Program: operator}}}, func(t *testing.T, w *sim.World) {
		require.NoError(t, w.Settle())
	})
	sizes := map[string]int{}
	for sample := range record.Of(trace.Sample) {
		for _, probe := range sample.Probes {
			sizes[probe.Path] = probe.Size
		}
	}
	assert.Equal(t, map[string]int{"Controller.seen": 1, "open sessions": 0}, sizes)
}

func TestExampleOfOwnSteps(t *testing.T) {
	t.Chdir(t.TempDir())
	require.NoError(t, os.WriteFile("new-key.yaml", []byte("{apiVersion: v1, kind: Secret, metadata: {name: key}}"), 0o600))
	suite := properties.Suite{Operator: mirror.Program(mirror.Sound), SkipFaults: []string{faults.Forbidden, faults.NodeLoss}}
	suite.Workload.Actions = map[string]scenarios.Action{
		"rotate": func(w *sim.World, args map[string]string) error { return w.ApplyFile(args["file"]) },
	}
	suite.Workload.Steps = rapid.Just(scenarios.Step{Do: "rotate", Args: map[string]string{"file": "new-key.yaml"}})

	runner, rotated := exampleRunner(t, suite), false
	for seed := uint64(1); seed <= 20 && !rotated; seed++ {
		outcome, err := runner.Try(t, seed)
		require.NoError(t, err)
		rotated = outcome.Trace.Live()[trace.Ref{Resource: "secrets", Namespace: "default", Name: "key"}] != nil
	}
	assert.True(t, rotated)
}
