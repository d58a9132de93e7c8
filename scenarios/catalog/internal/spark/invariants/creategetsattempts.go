package invariants

import (
	"encoding/json"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/squall/squall/operator"
	"github.com/squall/squall/operator/api"
	"github.com/squall/squall/properties"
	"github.com/squall/squall/sim/trace"
)

// promisedAttempts is the default of operator.Backoff.MaxAttempts.
const promisedAttempts = 3

func checkCreateGetsAttempts(e *properties.Evidence) {
	roundBegan := map[create]int{}
	for fact, c := range createFacts(e.Trace) {
		switch {
		case fact.Name == operator.FactCreateParked:
			judgeParkedOwner(e, fact, c)
			continue
		case fact.Name == operator.FactCreateGivenUp && fact.Fields["refused"] != "true":
			e.Judged()
			if sent := attempts(e.Trace, c, roundBegan[c], fact); len(sent) < promisedAttempts {
				e.Violate("given-up", append(sent, fact), "the operator gave up creating %s for %s after %d of its %d attempts",
					c, c.owner(), len(sent), promisedAttempts)
			}
		}
		roundBegan[c] = fact.Seq
	}
}

// judgeParkedOwner catches an owner that fails while its create still has a try to come.
func judgeParkedOwner(e *properties.Evidence, parked *trace.Event, c create) {
	e.Judged()
	for _, event := range during(e.Trace, parked, dueAt(parked)) {
		switch {
		case event.Type == trace.Fact && event.Fields["ownerUID"] == string(c.ownerUID), endsProcess(event) && sameLife(parked, event):
			return
		case event.Type != trace.Write || event.Change.UID != c.ownerUID || !sameLife(parked, event):
		case stateOf(event.Change.Object) == api.SchedulingFailure:
			e.Violate("failed-while-parked", []*trace.Event{parked, event}, "%s failed for good while the create of %s was only waiting for its next attempt", c.owner(), c)
			return
		}
	}
}

func stateOf(object trace.Object) api.StateName {
	u, ok := object.(*unstructured.Unstructured)
	if !ok {
		return ""
	}
	state, _, _ := unstructured.NestedString(u.Object, "status", "currentState", "currentStateSummary")
	return api.StateName(state)
}

// attempts returns the requests for a create between two places in the trace. It goes by the
// owner reference in each, which is to the owner or to its driver pod, so a namesake's do not count.
func attempts(t *trace.Trace, c create, from int, to *trace.Event) []*trace.Event {
	var sent []*trace.Event
	ours := map[types.UID]bool{c.ownerUID: true}
	for _, event := range t.Events[:to.Seq] {
		switch {
		case event.Type == trace.Write && controllerOf(event.Change.Object) == c.ownerUID:
			ours[event.Change.UID] = true
		case event.Type == trace.Request && event.Seq > from && c.sentBy(event.Call):
			var child metav1.PartialObjectMetadata
			if body, err := event.Call.JSON(); err == nil && json.Unmarshal(body, &child) == nil && ours[controllerOf(&child)] {
				sent = append(sent, event)
			}
		}
	}
	return sent
}
