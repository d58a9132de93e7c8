package faults

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/client-go/rest"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/trace"
)

func TestCrashAtAWrite(t *testing.T) {
	for _, before := range []bool{true, false} {
		onStage(t, func(t *testing.T, s *stage) {
			s.inject(Fault{Kind: Crash, Match: trace.Match{Verb: "create"}, Skip: 1, Before: before})
			require.NoError(t, *s.create("a"))
			assert.Error(t, *s.create("b"))
			assert.Equal(t, !before, s.configMap("b") != nil)
			s.Advance(2 * time.Second)
			assert.NoError(t, *s.create("c"))
			assert.Len(t, s.events(trace.Process, trace.ProcessStarted), 2)
			assert.Len(t, s.hits(), 1)
		})
	}
}

func TestCrashPicksTheLastWriterAndHealingRevives(t *testing.T) {
	standby := sim.Operator{Name: "standby", Program: sim.Client(func(ctx context.Context, _ *rest.Config) error {
		<-ctx.Done()
		return nil
	})}
	onStageWith(t, sim.Options{Operators: []sim.Operator{standby}}, func(t *testing.T, s *stage) {
		require.NoError(t, *s.create("a"))
		heal := s.inject(Fault{Kind: Crash, Down: time.Hour})
		s.Advance(time.Minute)
		assert.Equal(t, []string{"operator crashes and is down for 1h"}, s.hits())
		assert.Len(t, s.events(trace.Process, trace.ProcessStarted), 2)
		heal()
		assert.Len(t, s.events(trace.Process, trace.ProcessStarted), 3)
	})
}

func TestPause(t *testing.T) {
	onStage(t, func(t *testing.T, s *stage) {
		s.inject(Fault{Kind: Pause, For: time.Minute})
		result := s.create("a")
		s.Advance(50 * time.Second)
		assert.Nil(t, s.configMap("a"))
		s.Advance(20 * time.Second)
		assert.NoError(t, *result)
	})
}

func TestPartition(t *testing.T) {
	for resource, cut := range map[string]bool{"": true, "leases": false} {
		onStage(t, func(t *testing.T, s *stage) {
			watching := s.watch("")
			s.inject(Fault{Kind: Partition, Match: trace.Match{Resource: resource}, For: time.Minute})
			assert.Equal(t, cut, *s.create("a") != nil)
			assert.Equal(t, cut, *watching == nil)
			s.Advance(time.Minute)
			assert.NoError(t, *s.create("b"))
		})
	}
}

func TestClockSkew(t *testing.T) {
	var process *sim.Process
	options := sim.Options{Operators: []sim.Operator{{Program: func(ctx context.Context, p *sim.Process) error {
		process = p
		<-ctx.Done()
		return nil
	}}}}
	sim.Test(t, options, func(t *testing.T, w *sim.World) {
		heal := Fault{Kind: ClockSkew, Offset: -time.Minute}.Inject(w)
		assert.Equal(t, time.Minute, time.Since(process.Clock().Now()))
		heal()
		assert.Zero(t, time.Since(process.Clock().Now()))
	})
}
