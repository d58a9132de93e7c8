// Package watchdog tells a run that has hung from one that is slow because the machine is busy.
package watchdog

import (
	"slices"
	"time"

	"github.com/squall/squall/sim/internal/callsite"
)

// Tick is how often a [Stall] is to be told that there was no progress. Real time is
// counted in ticks, so time spent suspended or at a breakpoint does not count.
const Tick = 100 * time.Millisecond

// Stall follows a run from the time that it stopped making progress.
type Stall struct {
	// Active returns the run's goroutines that keep its clock from moving. It is slow.
	Active func() []callsite.Goroutine
	// Hopeless reports whether those goroutines are known to be stuck, with no need to wait.
	Hopeless func([]callsite.Goroutine) bool
	// Patience is how much CPU time the run may use, or how long it may wait using none.
	Patience time.Duration

	// cpuTime is that of the whole process. Tests replace it.
	cpuTime         func() time.Duration
	startCPU        time.Duration
	lasted, waiting time.Duration
}

// Reset notes progress.
func (s *Stall) Reset() { s.lasted, s.waiting = 0, 0 }

// Hung notes a tick with no progress, and reports whether to give the run up.
func (s *Stall) Hung() bool {
	if s.cpuTime == nil {
		s.cpuTime = cpuTime
	}
	if s.lasted += Tick; s.lasted == Tick {
		s.startCPU = s.cpuTime()
		return false
	}
	wholeSecond := s.lasted%time.Second == 0
	if !wholeSecond && s.lasted != 2*Tick {
		return false
	}
	active := s.Active()
	if wholeSecond && !Computing(active) {
		s.waiting += time.Second
	}
	// Parallel tests add to the CPU time, so it counts only as fast as the clock.
	return min(s.lasted, s.cpuTime()-s.startCPU) >= s.Patience || s.waiting >= s.Patience || s.Hopeless(active)
}

// Computing reports whether goroutines lack only processor time. On the exact runtime,
// those that wait for their turn behind real I/O look ready to run, and are not.
func Computing(active []callsite.Goroutine) bool {
	return slices.ContainsFunc(active, callsite.Goroutine.Spinning) && !slices.ContainsFunc(active, callsite.Goroutine.InIO)
}
