package gopters_test

import (
	"strings"
	"testing"

	"github.com/leanovate/gopter"
	"github.com/leanovate/gopter/prop"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/squall/squall/internal/testkit/mirror"
	"github.com/squall/squall/properties"
	"github.com/squall/squall/properties/gopters"
	"github.com/squall/squall/scenarios"
)

func check(t *testing.T, bug mirror.Bug) *gopter.TestResult {
	runner, err := properties.NewRunner(properties.Suite{Workload: scenarios.Workload{YAML: []string{mirror.Samples}}, Operator: mirror.Program(bug)})
	require.NoError(t, err)
	parameters := gopter.DefaultTestParametersWithSeed(1)
	parameters.MinSuccessfulTests = 8
	return prop.ForAll(gopters.Holds(t, runner), gopters.Scenarios(t, runner)).Check(parameters)
}

func TestPropertyASoundOperatorPasses(t *testing.T) {
	result := check(t, mirror.Sound)
	assert.True(t, result.Passed(), result.Labels)
}

func TestGopterFindsAndShrinksALeak(t *testing.T) {
	result := check(t, mirror.Remembers)
	require.Equal(t, gopter.TestFailed, result.Status)
	assert.Contains(t, strings.Join(result.Labels, ""), "Reconciler.seen")
	shrunk := result.Args[0].Arg.(scenarios.Scenario)
	assert.LessOrEqual(t, len(shrunk.Steps)+len(shrunk.Faults), 2)
}
