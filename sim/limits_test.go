package sim_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/squall/squall/internal/history/blame"
	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/trace"
)

func TestLogLinesAreBoundedBeforeTheDriverSeesThem(t *testing.T) {
	mebibyte := strings.Repeat("x", 1<<20)
	record := run(t, with(func(ctx context.Context, p *sim.Process) error {
		for range 1000 {
			p.Logger().Info(mebibyte)
		}
		<-ctx.Done()
		return nil
	}), time.Second)
	assert.Len(t, slices.Collect(record.Of(trace.Log)), 385)
	assert.Len(t, named(record, trace.Busy, trace.BusyOverrun), 1)
}

func TestALoopInTheClusterEndsTheRun(t *testing.T) {
	record, err := sim.Run(t, sim.Options{}, func(t *testing.T, w *sim.World) {
		sim.Looped(w, "the scheduler loops")
		assert.EqualError(t, w.Settle(), "cut short: the scheduler loops")
	})
	require.NoError(t, err)
	assert.Empty(t, blame.Fair(record, []trace.Violation{{Invariant: "converges"}}, func(string) bool { return true }))
}

func TestTheNumberOfObjectsIsBounded(t *testing.T) {
	defer sim.SetMaxObjects(100)()
	record, err := sim.Run(t, sim.Options{}, func(t *testing.T, w *sim.World) {
		for i := 0; len(w.Trace().Live()) < 100; i++ {
			require.NoError(t, w.Apply(configMap(fmt.Sprint(i))))
		}
		assert.Empty(t, w.Trace().Inconclusive())
		require.NoError(t, w.Apply(configMap("one-more")))
	})
	require.NoError(t, err)
	assert.Equal(t, []string{"cut short: the cluster reached its limit of 100 objects"}, record.Inconclusive())
}
