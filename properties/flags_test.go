package properties_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/squall/squall/faults"
	"github.com/squall/squall/internal/testkit/mirror"
	"github.com/squall/squall/properties"
)

func TestTheDeadlineFlagReplacesTheRule(t *testing.T) {
	t.Chdir(t.TempDir())
	suite := mirrorSuite(mirror.DropsErrors)
	suite.Runs, suite.Faults = 100, []string{faults.ServerError}
	suite.Rules.Skip = []string{"same-outcome", "no-orphans"}
	setFlag(t, "squall.deadline", "7m")
	assert.ErrorContains(t, properties.Verify(t, suite), "converges: 7m0s after healing")

	setFlag(t, "squall.deadline", "-1s")
	assert.ErrorContains(t, properties.Verify(t, suite), "cannot be negative")
}
