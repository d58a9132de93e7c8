package invariants

import (
	"k8s.io/apimachinery/pkg/types"

	"github.com/squall/squall/internal/history"
	"github.com/squall/squall/internal/levers"
	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/sim/trace"
)

// tugRounds allows for an operator that sets the count once or twice as it rolls out a change.
const tugRounds = 4

// judgeTugOfWar finds an operator that keeps undoing an autoscaler's work. The writes
// are too far apart, and too well prompted, to count as restless on their own.
func judgeTugOfWar(e *judge.Evidence) (found bool) {
	h := e.History()
	// turns has the changes to each spec since the user's last step: the autoscaler's and the operator's, in turn.
	turns := map[types.UID][]*trace.Event{}
	for _, event := range h.Events {
		if event.Type == trace.Step {
			clear(turns)
		}
		if event.Type != trace.Write || event.Change.Previous == nil || event.Change.Object.GetGeneration() == event.Change.Previous.GetGeneration() {
			continue
		}
		so := turns[event.Change.UID]
		if autoscalersTurn := len(so)%2 == 0; autoscalersTurn && event.Process == levers.Autoscaler || !autoscalersTurn && h.IsOperator(event.Process) {
			so = append(so, event)
			turns[event.Change.UID] = so
		}
		// Only the autoscaler's next write shows that the operator's was an undoing.
		if len(so) > 2*tugRounds {
			undoing := so[len(so)-2]
			e.Violate(history.Origin(undoing), so[len(so)-3:], "%s undid the autoscaler's scaling of %s %d times in %s",
				h.Who(undoing.Process), undoing.Change.Ref, tugRounds, roughly(event.At-so[0].At))
			return true
		}
	}
	return false
}
