package quickstart_test

import (
	"flag"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/squall/squall/properties"
	"github.com/squall/squall/scenarios"
)

var suite = properties.Suite{
	CRDs:     []string{"config/crd/bases"},
	Workload: scenarios.Manifests("config/samples"),
	Operator: operator,
}

func FuzzWidgets(f *testing.F) {
	properties.Fuzz(f, suite)
}

func TestWidgetsUnderRapid(t *testing.T) {
	// A fixed seed and few checks keep CI quick and steady.
	require.NoError(t, flag.Set("rapid.seed", "1"))
	require.NoError(t, flag.Set("rapid.checks", "10"))

	runner, err := properties.NewRunner(suite)
	require.NoError(t, err)
	rapid.Check(t, func(source *rapid.T) {
		outcome, err := runner.Draw(t, source)
		require.NoError(source, err)
		require.Equal(source, properties.Pass, outcome.Verdict, outcome.Violations)
	})
}
