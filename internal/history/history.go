// Package history indexes a trace for the invariants and for aiming faults: the life of each object and
// process, and each request with its reply. One pass builds it, and all share it.
package history

import (
	"net/url"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/squall/squall/sim/trace"
)

// History is a trace and its indexes. Every slice is in the order of the trace.
type History struct {
	*trace.Trace
	Objects []*Object
	// Subjects are the objects that the user or a client asked for.
	Subjects  []*Object
	Exchanges []*Exchange
	Lives     []*Life

	byType     map[trace.Type][]*trace.Event
	byUID      map[types.UID]*Object
	byRef      map[trace.Ref][]*Object
	byName     map[string][]*Object // subjects only
	byCall     map[*trace.Call]*Exchange
	byProcess  map[string][]*Life
	attributed bool
	sightings  map[types.UID][]Sighting
	deletes    map[trace.Ref][]int
}

// Exchange is a request and its response, which is nil until there is one.
type Exchange struct {
	*trace.Call
	Request, Response *trace.Event
}

// Failed reports whether the server or the network let the request down. An
// answer about the object, such as not found or a real conflict, is no failure.
func (x *Exchange) Failed() bool {
	if x.Response == nil {
		return false
	}
	reply := x.Response.Reply
	return !reply.OK() && (reply.Fault != "" || reply.Code/100 != 1 && reply.Code/100 != 3 && reply.Code != 404 && reply.Code != 409)
}

// Param returns one parameter of a call's query.
func Param(call *trace.Call, name string) string {
	if !strings.Contains(call.Query, name+"=") {
		return ""
	}
	return params(call).Get(name)
}

func params(call *trace.Call) url.Values {
	query, _ := url.ParseQuery(call.Query) // Keeps the parameters that are well formed.
	return query
}

// New indexes t as it is now.
func New(t *trace.Trace) *History {
	h := &History{
		Trace:     t,
		byType:    map[trace.Type][]*trace.Event{},
		byUID:     map[types.UID]*Object{},
		byRef:     map[trace.Ref][]*Object{},
		byName:    map[string][]*Object{},
		byCall:    make(map[*trace.Call]*Exchange, len(t.Events)/4),
		byProcess: map[string][]*Life{},
	}
	for _, e := range t.Events {
		h.byType[e.Type] = append(h.byType[e.Type], e)
	}
	exchanges := make([]Exchange, len(h.All(trace.Request)))
	for i, e := range h.All(trace.Request) {
		exchanges[i] = Exchange{Call: e.Call, Request: e}
		h.Exchanges = append(h.Exchanges, &exchanges[i])
		h.byCall[e.Call] = &exchanges[i]
	}
	for _, e := range h.All(trace.Response) {
		if x := h.byCall[e.Call]; x != nil {
			x.Response = e
		}
	}
	for _, e := range h.All(trace.Write) {
		h.addWrite(e)
	}
	for _, e := range h.All(trace.Process) {
		h.addProcessEvent(e)
	}
	return h
}

// All returns the events of one type.
func (h *History) All(typ trace.Type) []*trace.Event { return h.byType[typ] }

// Exchange returns the exchange of a call, or nil if its request is not traced.
func (h *History) Exchange(call *trace.Call) *Exchange { return h.byCall[call] }

// Sent returns the request that made a write, or the write if no request did.
func (h *History) Sent(write *trace.Event) *trace.Event {
	if x := h.byCall[write.Call]; x != nil {
		return x.Request
	}
	return write
}

// End is a position after every event.
func (h *History) End() int { return len(h.Events) }

// Last returns the last event of one type, or nil.
func (h *History) Last(typ trace.Type) *trace.Event {
	if events := h.All(typ); len(events) > 0 {
		return events[len(events)-1]
	}
	return nil
}

// Heal returns the event that healed the faults, or nil.
func (h *History) Heal() *trace.Event {
	var heal *trace.Event
	for _, phase := range h.All(trace.Phase) {
		if phase.Name == trace.PhaseHeal {
			heal = phase
		}
	}
	return heal
}

// HealedAt is when the faults were healed, or now if they have not been.
func (h *History) HealedAt() time.Duration {
	if heal := h.Heal(); heal != nil {
		return heal.At
	}
	return h.Duration()
}

// Settled reports whether the last attempt to settle the world succeeded.
func (h *History) Settled() bool {
	settled, busy := h.Last(trace.Settled), h.Last(trace.Busy)
	return settled != nil && (busy == nil || busy.Seq < settled.Seq)
}

// Family returns the family of a fault event: request, watch, pod, node, process or user.
func Family(fault *trace.Event) string { return fault.Fields["family"] }

// Invisible reports whether a fault is one that an operator is expected to hide.
func Invisible(fault *trace.Event) bool {
	family := Family(fault)
	return family != "pod" && family != "node" && family != "user"
}

// Collection drops the namespace and name of a ref.
func Collection(ref trace.Ref) trace.Ref { return trace.Ref{Group: ref.Group, Resource: ref.Resource} }
