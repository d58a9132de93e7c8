package invariants

import (
	"testing"
	"time"

	"github.com/squall/squall/operator"
	"github.com/squall/squall/operator/api"
	"github.com/squall/squall/sim/trace"
)

func TestTrackerEntryEnds(t *testing.T) {
	entry := func(s *story) trace.Probe {
		key := []string{api.KindApplication, "default/pi", string(s.app.GetUID()), "services", "pi-svc"}
		return trace.Probe{Kind: trace.ProbeCollection, Path: trackerPath, Size: 1, Entries: [][]string{key}}
	}
	probedAfter := func(then func(*story)) func(*story) {
		return func(s *story) {
			s.park(time.Minute)
			left := entry(s)
			then(s)
			s.Settle(left)
		}
	}
	judge(t, "tracker-entry-ends", []verdict{
		{"given up", "has ended", probedAfter(func(s *story) { s.createFact(operator.FactCreateGivenUp) })},
		{"finished", "has ended", probedAfter(func(s *story) { s.createFact(operator.FactCreateFinished) })},
		{"past its grace", "33m0s after it was due", probedAfter(func(s *story) { s.replaceWithNamesake(); s.Wait(34 * time.Minute) })},
		{"parked", "", probedAfter(func(*story) {})},
		{"within its grace", "", probedAfter(func(s *story) { s.Wait(32 * time.Minute) })},
		{"a namesake finished", "", probedAfter(func(s *story) { s.replaceWithNamesake(); s.createFact(operator.FactCreateFinished) })},
		{"a later attempt finished", "", probedAfter(func(s *story) { s.createFact(operator.FactCreateFinished, "attempt", "1") })},
		{"a gone owner is for no-stale-entries", "", probedAfter(func(s *story) { s.Delete(trace.User, s.app); s.Wait(time.Hour) })},
	})
}
