package sim_test

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/squall/squall/internal/levers"
	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/trace"
)

// deadlocksWhenStopped does so the first time only, as a race in a library would.
func deadlocksWhenStopped() sim.Program {
	var happened atomic.Bool
	return func(ctx context.Context, _ *sim.Process) error {
		<-ctx.Done()
		if !happened.Swap(true) {
			var lock sync.Mutex
			lock.Lock()
			defer lock.Unlock()
			lock.Lock()
		}
		return nil
	}
}

func TestADeadlockAfterTheRunIsOnlyNoted(t *testing.T) {
	record := sim.Test(t, with(deadlocksWhenStopped()), func(*testing.T, *sim.World) {})
	notes := slices.Collect(record.Of(trace.Note))
	require.Len(t, notes, 1)
	assert.Contains(t, notes[0].Stack, "watchdog_test.go")
}

func TestADeadlockInACrashedProcessDoesNotEndTheRun(t *testing.T) {
	record := sim.Test(t, with(deadlocksWhenStopped()), func(_ *testing.T, w *sim.World) {
		levers.Of(w).Crash("operator", time.Minute)
		w.Advance(time.Hour)
	})
	assert.Len(t, named(record, trace.Process, trace.ProcessStarted), 2)
}

func TestASpinIsCaughtAtItsLine(t *testing.T) {
	defer sim.SetPatience(1)()
	var released atomic.Bool
	defer released.Store(true)
	record := run(t, with(doing(func() {
		for !released.Load() {
		}
	})), time.Second)
	stuck := named(record, trace.Process, trace.ProcessStuck)
	require.Len(t, stuck, 1)
	assert.Contains(t, stuck[0].Fields["source"], "sim/watchdog_test.go:")
}
