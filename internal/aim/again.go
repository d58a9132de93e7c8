package aim

import (
	"slices"

	"github.com/squall/squall/internal/history/fields"
	"github.com/squall/squall/sim/trace"
)

// addAgain makes a second site of a write that comes again in another phase of its owner.
// One function may create a pod both for a new object and for a rerun, and what the operator
// does after a fault there depends on the phase.
func (s *survey) addAgain(site Site, request *trace.Event) {
	write := s.writeBy[request.Call]
	owner := s.Subject(s.ByUID(write.Change.UID))
	phase, name := fields.Phase(owner.At(request.Seq)), s.siteOf[request.Call]
	first, seen := s.firstPhase[name]
	if !seen {
		s.firstPhase[name] = phase
	}
	if !seen || phase == first || phase == "" || s.named[name+" again in "+phase] {
		return
	}
	entered := trace.Match{Resource: owner.Resource, Sets: phase}
	site.Again = &Moment{After: &entered, Nth: s.nth(entered, request.Seq)}
	site.Moment.Nth = s.nth(*site.Moment.After, write.Seq+1)
	s.add(site, "again in", phase)
}

// nth counts the writes that m selects before position seq. It is 0 for one, as in a trigger.
func (s *survey) nth(m trace.Match, seq int) int {
	selected := slices.DeleteFunc(slices.Clone(s.Events[s.from:seq]), func(e *trace.Event) bool { return !SelectsWrite(m, e) })
	if len(selected) < 2 {
		return 0
	}
	return len(selected)
}
