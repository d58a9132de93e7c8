package invariants

import (
	"cmp"
	"iter"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/squall/squall/sim/trace"
)

// create is one child of one attempt of one owner, as the operator's facts name it.
type create struct {
	ownerUID                  types.UID
	ownerKind, ownerName      string
	attempt                   string
	namespace, resource, name string
}

// createFacts yields the operator's facts about its creates.
func createFacts(t *trace.Trace) iter.Seq2[*trace.Event, create] {
	return func(yield func(*trace.Event, create) bool) {
		for fact := range t.Of(trace.Fact) {
			f := fact.Fields
			c := create{types.UID(f["ownerUID"]), f["ownerKind"], f["ownerName"], f["attempt"], f["namespace"], f["resource"], f["name"]}
			if c.ownerUID != "" && !yield(fact, c) {
				return
			}
		}
	}
}

func (c create) String() string { return c.resource + "/" + c.name }

func (c create) owner() string { return c.ownerKind + " " + c.ownerName }

// sentBy reports whether a call asks to create an object of this child's name.
func (c create) sentBy(call *trace.Call) bool {
	return call.Verb == "create" && call.Resource == c.resource && call.Namespace == c.namespace && call.Name == c.name
}

// ownerNamed reports whether ref names the owner, or a namesake of it.
func (c create) ownerNamed(ref trace.Ref) bool {
	return ref.Resource == strings.ToLower(c.ownerKind)+"s" && ref.Namespace == c.namespace && ref.Name == c.ownerName
}

// dueAt returns the time at which a parked create may be sent again.
func dueAt(parked *trace.Event) time.Duration {
	delay, _ := time.ParseDuration(parked.Fields["delay"]) // The operator writes a Go duration.
	return parked.At + delay
}

// during returns the events that follow one, up to but not including a time.
func during(t *trace.Trace, from *trace.Event, until time.Duration) []*trace.Event {
	events := t.Events[from.Seq+1:]
	n, _ := slices.BinarySearchFunc(events, until, func(e *trace.Event, until time.Duration) int { return cmp.Compare(e.At, until) })
	return events[:n]
}
