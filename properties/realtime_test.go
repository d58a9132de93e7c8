package properties_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/squall/squall/internal/testkit/mirror"
	"github.com/squall/squall/properties"
	"github.com/squall/squall/scenarios"
	"github.com/squall/squall/sim"
)

func TestAGoalThatRealTimeCannotFollowIsNoSilentPass(t *testing.T) {
	suite := mirrorSuite(mirror.Sound)
	suite.World = sim.Options{Backend: sim.RealTime, Quiet: 10 * time.Millisecond}
	suite.Rules.Goal = func(*properties.State) error { return nil }
	runner, err := properties.NewRunner(suite)
	require.NoError(t, err)

	outcome, err := runner.Play(t, scenarios.Scenario{Finding: &scenarios.Finding{Invariant: "converges"}})
	require.NoError(t, err)
	assert.Equal(t, properties.Inconclusive, outcome.Verdict)
	assert.Equal(t, []string{"undecided: the scenario is about converges, which could judge nothing in so short a run"}, outcome.Inconclusive)
}
