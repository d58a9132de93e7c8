package invariants

import (
	"testing"
	"time"

	"github.com/squall/squall/internal/testkit/tracetest"
	"github.com/squall/squall/operator"
	"github.com/squall/squall/sim/trace"
)

func TestCreateGetsAttempts(t *testing.T) {
	tries := func(s *story, owner trace.Object, n int) {
		for range n {
			s.throttled(owner, time.Second)
		}
	}
	giveUp := func(s *story) { s.createFact(operator.FactCreateGivenUp, "refused", "false") }
	fail := func(s *story) {
		s.Put(tracetest.Operator, tracetest.Set(s.app, "status", "{currentState: {currentStateSummary: SchedulingFailure}}"))
	}
	judge(t, "create-gets-attempts", []verdict{
		{"two attempts", "after 2 of its 3", func(s *story) { tries(s, s.app, 2); giveUp(s) }},
		{"a namesake's attempts", "after 1 of its 3", func(s *story) {
			tries(s, s.app, 2)
			s.replaceWithNamesake()
			tries(s, s.app, 1)
			giveUp(s)
		}},
		{"an earlier round's attempts", "after 1 of its 3", func(s *story) { tries(s, s.app, 3); giveUp(s); tries(s, s.app, 1); giveUp(s) }},
		{"failure while parked", "only waiting", func(s *story) { s.park(5 * time.Second); fail(s) }},
		{"three attempts", "", func(s *story) { tries(s, s.app, 3); giveUp(s); fail(s) }},
		{"three for the driver's child", "", func(s *story) { s.startDriver(); tries(s, s.driver, 3); giveUp(s) }},
		{"a refusal", "", func(s *story) { tries(s, s.app, 1); s.createFact(operator.FactCreateGivenUp, "refused", "true") }},
		{"failure after the wait", "", func(s *story) { s.park(5 * time.Second); s.Wait(5 * time.Second); fail(s) }},
		{"failure on another child's refusal", "", func(s *story) {
			s.park(5 * time.Second)
			s.createFact(operator.FactCreateGivenUp, "refused", "true", "resource", "pods")
			fail(s)
		}},
	})
}
