package watchdog

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/squall/squall/sim/internal/callsite"
)

func TestPatienceIsCountedInCPUTimeUnlessTheRunWaits(t *testing.T) {
	for name, c := range map[string]struct {
		states []string
		cores  float64
		want   time.Duration
	}{
		"a tenth of a core":       {[]string{"runnable"}, 0.1, 200 * time.Second},
		"a whole core":            {[]string{"running"}, 1, 20 * time.Second},
		"beside parallel tests":   {[]string{"running"}, 8, 20 * time.Second},
		"a deadlock":              {[]string{"sync.Mutex.Lock"}, 0, 20 * time.Second},
		"in line behind real I/O": {[]string{"runnable", "syscall"}, 0, 20 * time.Second},
	} {
		var elapsed time.Duration
		stall := Stall{
			Patience: 20 * time.Second, Hopeless: func([]callsite.Goroutine) bool { return false },
			cpuTime: func() time.Duration { return time.Duration(c.cores * float64(elapsed)) },
			Active: func() (active []callsite.Goroutine) {
				for _, state := range c.states {
					active = append(active, callsite.Goroutine{Header: "goroutine 7 [" + state + "]:"})
				}
				return active
			},
		}
		for elapsed = Tick; !stall.Hung() && elapsed < time.Hour; elapsed += Tick {
		}
		assert.InDelta(t, c.want.Seconds(), elapsed.Seconds(), 1, name)
	}
}

func TestWorkAddsToTheCPUTime(t *testing.T) {
	start := cpuTime()
	for calls := 0; cpuTime() == start && calls < 1e8; calls++ {
	}
	assert.Greater(t, cpuTime(), start)
}
