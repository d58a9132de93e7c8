package gopters_test

import (
	"testing"

	"github.com/leanovate/gopter"
	"github.com/leanovate/gopter/prop"
	"github.com/stretchr/testify/require"

	"github.com/squall/squall/internal/testkit/mirror"
	"github.com/squall/squall/properties"
	"github.com/squall/squall/properties/gopters"
	"github.com/squall/squall/scenarios"
)

func TestExampleOfAProperty(t *testing.T) {
	runner, err := properties.NewRunner(properties.Suite{Workload: scenarios.Workload{YAML: []string{mirror.Samples}}, Operator: mirror.Program(mirror.Sound)})
	require.NoError(t, err)
	parameters := gopter.DefaultTestParametersWithSeed(1)
	parameters.MinSuccessfulTests = 2

	checks := gopter.NewProperties(parameters)
	checks.Property("every invariant holds", prop.ForAll(gopters.Holds(t, runner), gopters.Scenarios(t, runner)))
	checks.TestingRun(t)
}
