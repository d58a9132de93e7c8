package invariants

import (
	"testing"
	"time"

	"github.com/squall/squall/scenarios/catalog/internal/spark/programs/facts"
	"github.com/squall/squall/sim/trace"
)

func TestDrainedExecutorExits(t *testing.T) {
	lingers := func(start func(*story), wait time.Duration) func(*story) {
		return func(s *story) {
			start(s)
			s.Wait(wait)
			s.Process("pod/pi-0-exec-1", trace.ProcessKilled)
			s.Wait(time.Minute)
		}
	}
	judge(t, "drained-executor-exits", []verdict{
		{"until it is killed", "executor 1", lingers(exchange("1", facts.ExecutorDrained), 20*time.Second)},
		{"another exits", "executor 1", lingers(exchange("1", facts.ExecutorDrained, "2", facts.ExecutorExited), time.Minute)},
		{"exits", "", lingers(exchange("1", facts.ExecutorDrained, "1", facts.ExecutorExited), time.Minute)},
		{"killed at once", "", lingers(exchange("1", facts.ExecutorDrained), 0)},
		{"still at work", "", lingers(exchange("1", facts.ExecutorDraining), time.Minute)},
	})
}
