package properties

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/squall/squall/internal/tracetest"
	"github.com/squall/squall/sim/trace"
)

func TestAViolationInEitherPlayOfARepeatIsKept(t *testing.T) {
	b := tracetest.New()
	b.Step("apply")
	passed, failed := Outcome{Verdict: Pass, Trace: tracetest.New().Trace()}, Outcome{Verdict: Fail, Trace: b.Trace()}
	failed.Violations = []trace.Violation{{Invariant: "converges"}}
	for _, plays := range [][2]Outcome{{passed, failed}, {failed, passed}} {
		result, err := resultOfRepeat(plays[0], plays[1])
		require.NoError(t, err)
		require.NotNil(t, result.Failure)
		assert.Equal(t, "converges", result.Failure.Invariant)
		assert.NotEmpty(t, result.Scenario)
		assert.True(t, result.Differed)
	}
}
