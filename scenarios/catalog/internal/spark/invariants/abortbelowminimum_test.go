package invariants

import (
	"github.com/squall/squall/scenarios/catalog/internal/spark/programs/facts"
	"testing"
)

func TestAbortBelowMinimum(t *testing.T) {
	abort := func(minimum, reason string, lost ...string) func(*story) {
		return func(s *story) {
			s.startDriver(facts.KeyMinimum, minimum)
			s.register("1", "2")
			for _, id := range lost {
				s.driverSays(facts.ExecutorLost, facts.KeyExecutor, id)
			}
			s.driverSays(facts.ApplicationAborted, facts.KeyReason, reason)
			s.driverSays(facts.ExecutorLost, facts.KeyExecutor, "2")
		}
	}
	judge(t, "abort-below-minimum", []verdict{
		{"above", "2 healthy executors and needed 1", abort("1", facts.AbortExecutorFailures)},
		{"at", "1 healthy executor and needed 1", abort("1", facts.AbortExecutorFailures, "1")},
		{"below", "", abort("2", facts.AbortExecutorFailures, "1")},
		{"none left", "", abort("1", facts.AbortExecutorFailures, "1", "2")},
		{"for its tasks", "", abort("1", facts.AbortTaskFailures)},
	})
}
