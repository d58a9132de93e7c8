package trace

import (
	"iter"
	"time"

	"k8s.io/apimachinery/pkg/watch"
)

// Trace is the record of one run. Build one with [Trace.Append]. It is not safe
// for use by several goroutines while it grows.
type Trace struct {
	Seed uint64
	// Exact is true if the run used the exact runtime, and so repeats.
	Exact bool
	// Start is the clock's reading when the run began.
	Start  time.Time
	Events []*Event
	// Verdict is nil if the run was not judged, or was saved by a release that kept none.
	Verdict *Verdict

	roles     map[string]Role
	revisions map[int64]*Event
	live      map[Ref]Object
	// loaded is the header of the file that the trace came from, if any.
	loaded header
}

// Append adds e to the trace and sets its Seq.
func (t *Trace) Append(e *Event) {
	if t.roles == nil {
		t.roles, t.revisions, t.live = map[string]Role{}, map[int64]*Event{}, map[Ref]Object{}
	}
	e.Seq = len(t.Events)
	t.Events = append(t.Events, e)
	switch {
	case e.Type == Process && e.Name == ProcessStarted:
		t.roles[e.Process] = Role(e.Fields["role"])
	case e.Type == Write && e.Change.Type == watch.Deleted:
		t.revisions[e.Change.Revision] = e
		delete(t.live, e.Change.Ref)
	case e.Type == Write:
		t.revisions[e.Change.Revision] = e
		t.live[e.Change.Ref] = e.Change.Object
	}
}

// Of yields the events of one type, in order.
func (t *Trace) Of(typ Type) iter.Seq[*Event] {
	return func(yield func(*Event) bool) {
		for _, e := range t.Events {
			if e.Type == typ && !yield(e) {
				return
			}
		}
	}
}

// Role returns the role of a process, or "" for a writer that is not a process.
func (t *Trace) Role(process string) Role { return t.roles[process] }

// WriteOf returns the write that made v, or nil if the trace does not have it.
func (t *Trace) WriteOf(v Version) *Event { return t.revisions[v.Revision] }

// Object returns the state that v names, or nil if the trace does not have it.
func (t *Trace) Object(v Version) Object {
	if e := t.WriteOf(v); e != nil {
		return e.Change.Object
	}
	return nil
}

// Live returns the objects that exist after the last event. Do not change the map.
func (t *Trace) Live() map[Ref]Object { return t.live }

// Duration is the virtual time of the last event.
func (t *Trace) Duration() time.Duration {
	if len(t.Events) == 0 {
		return 0
	}
	return t.Events[len(t.Events)-1].At
}

// Inconclusive returns the reasons, if any, why the run proves nothing: what it
// needed that is not modelled, and what cut it short.
func (t *Trace) Inconclusive() []string {
	var reasons []string
	for _, e := range t.Events {
		switch {
		case e.Type == Unmodelled && e.Name == UnmodelledHang:
			reasons = append(reasons, e.Message+"\n"+e.Stack)
		case e.Type == Busy && e.Name != "", e.Type == Unmodelled && e.Name == UnmodelledLoop:
			reasons = append(reasons, "cut short: "+e.Message)
		case e.Type == Unmodelled:
			reasons = append(reasons, "not modelled: "+e.Message)
		}
	}
	return reasons
}

// Violation is an invariant's finding about a trace.
type Violation struct {
	Invariant string `json:"invariant"`
	// Message says what went wrong, in one sentence.
	Message string `json:"message"`
	// Cause groups findings. It is the same for two runs that hit one bug, so it
	// holds a source line, a probe path or a resource, and no names or times.
	Cause string `json:"cause,omitempty"`
	// Warning marks behaviour that may be intended, or that comes from the stock
	// libraries. It fails nothing.
	Warning bool `json:"warning,omitempty"`
	// Events has the Seq of the events that tell the story. The last one is the
	// moment of the violation.
	Events []int `json:"events,omitempty"`
	// Advice is one line on the invariant's usual cause and fix.
	Advice string `json:"advice,omitempty"`
	// Comparison is set if the violation rests on a reference, and the two runs have a difference to show.
	Comparison *Comparison `json:"comparison,omitempty"`
}
