package invariants

import (
	"github.com/squall/squall/scenarios/catalog/internal/spark/programs/facts"
	"github.com/squall/squall/sim/trace"
	"testing"
)

func TestNoTaskAfterNotice(t *testing.T) {
	judge(t, "no-task-after-notice", []verdict{
		{"after", "executor 1, 1s after its notice", exchange("1", facts.ExecutorNoticed, "1", facts.TaskStarted)},
		{"before", "", exchange("1", facts.TaskStarted, "1", facts.ExecutorNoticed, "1", facts.TaskFinished)},
		{"on another executor", "", exchange("1", facts.ExecutorNoticed, "2", facts.TaskStarted)},
		{"under a namesake driver", "", func(s *story) {
			exchange("1", facts.ExecutorNoticed)(s)
			s.Delete(trace.User, s.driver)
			exchange("1", facts.TaskStarted)(s)
		}},
	})
}
