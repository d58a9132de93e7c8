package properties

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/squall/squall/internal/testkit/tracetest"
	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/properties/internal/play"
	"github.com/squall/squall/sim/trace"
)

func TestAViolationInEitherPlayOfARepeatIsKept(t *testing.T) {
	b := tracetest.New()
	b.Step("apply")
	passed, failed := play.Outcome{Trace: tracetest.New().Trace()}, play.Outcome{Trace: b.Trace()}
	passed.Verdict, failed.Verdict = judge.Pass, judge.Fail
	failed.Violations = []trace.Violation{{Invariant: "converges"}}
	for _, plays := range [][2]play.Outcome{{passed, failed}, {failed, passed}} {
		result, err := resultOfRepeat(plays[0], plays[1])
		require.NoError(t, err)
		require.NotNil(t, result.Failure)
		assert.Equal(t, "converges", result.Failure.Invariant)
		assert.NotEmpty(t, result.Scenario)
		assert.True(t, result.Differed)
	}
}
