// Package outcome compares what became of the user's objects in a run and in its references.
package outcome

import (
	"slices"
	"time"

	"github.com/squall/squall/internal/history"
	"github.com/squall/squall/internal/history/fields"
	"github.com/squall/squall/sim/trace"
)

// Run is a history with what came into it from outside.
type Run struct {
	*history.History
	// inputs counts the user's writes and the node faults.
	inputs map[input]int
	// hits counts the pod faults on each subject's family.
	hits      map[*history.Object]map[string]int
	nodeFault bool
	lastInput time.Duration
	// changes are the user's writes to objects that already existed.
	changes []*trace.Event
	marks   []string
	// written caches [Run.fieldsOf], since a reference serves many runs.
	written map[*history.Object]fields.Fields
	outside *Outside
}

type input struct {
	ref  trace.Ref
	what string
}

// NewRun reads the inputs of a run.
func NewRun(h *history.History) *Run {
	r := &Run{History: h, inputs: map[input]int{}, hits: map[*history.Object]map[string]int{}, written: map[*history.Object]fields.Fields{}}
	for _, write := range h.All(trace.Write) {
		switch {
		case write.Process == history.OtherWriter, write.Process == trace.User && history.OnlyMarks(write.Change):
			r.addMarks(write.Change)
		case h.IsOutsider(write.Process) && !history.Bookkeeping(write.Change.Ref):
			r.addInput(write)
		}
	}
	for _, fault := range h.All(trace.Fault) {
		switch history.Family(fault) {
		case "node":
			r.nodeFault = true
			r.inputs[input{what: fault.Name}]++
		case "pod":
			r.addHit(fault)
		default:
			continue
		}
		r.lastInput = max(r.lastInput, fault.At, h.HealedAt()) // Such a fault may hold until healing.
	}
	return r
}

func (r *Run) addInput(write *trace.Event) {
	o := r.ByUID(write.Change.UID)
	r.lastInput = write.At
	in := input{o.Ref, "edit"}
	if subject := r.Subject(o); subject != nil && subject != o {
		in.ref.Name = subject.Name // A child's own name may be random.
	}
	switch write {
	case o.Created():
		r.inputs[input{in.ref, "create"}]++
		return
	case o.Doomed:
		in.what = "delete"
	}
	r.inputs[in]++
	r.changes = append(r.changes, write)
}

// addMarks notes the labels and annotations that faults add. They should change
// nothing, but an operator may copy them to its children.
func (r *Run) addMarks(change *trace.Change) {
	if change.Previous == nil {
		return
	}
	add := func(before, after map[string]string) {
		for key := range after {
			if _, had := before[key]; !had && !slices.Contains(r.marks, key) {
				r.marks = append(r.marks, key)
			}
		}
	}
	add(change.Previous.GetLabels(), change.Object.GetLabels())
	add(change.Previous.GetAnnotations(), change.Object.GetAnnotations())
}

func (r *Run) addHit(fault *trace.Event) {
	pod := r.Named(fault.Ref, fault.Seq)
	if pod == nil {
		return
	}
	subject := r.Subject(pod)
	if r.hits[subject] == nil {
		r.hits[subject] = map[string]int{}
	}
	r.hits[subject][fault.Name]++
}

// Disrupted reports whether a pod or node fault fired.
func (r *Run) Disrupted() bool { return r.nodeFault || len(r.hits) > 0 }

// fieldsOf returns an object's latest fields. Do not change them.
func (r *Run) fieldsOf(o *history.Object) fields.Fields {
	if r.written[o] == nil {
		r.written[o] = fields.Of(o.Latest())
	}
	return r.written[o]
}

// LostUnseen reports whether a subject's child was made and then removed by another, all
// while its watch was cut, and the operator has had no reason to look at the subject since.
// An informer then has no event to give, so only a resync or a restart repairs it.
func (r *Run) LostUnseen(subject *history.Object) bool {
	return slices.ContainsFunc(r.Family(subject), func(child *history.Object) bool {
		if child.Gone == nil || !r.IsOperator(child.Maker()) || r.IsOperator(child.Doomed.Process) ||
			slices.ContainsFunc(r.Sightings(child), func(seen history.Sighting) bool { return seen.Call.Verb == "watch" || seen.Call.Verb == "list" }) {
			return false
		}
		after := r.Events[child.Gone.Seq:]
		relist := slices.IndexFunc(after, func(e *trace.Event) bool {
			return e.Type == trace.Response && e.Call.Verb == "watch" && e.Call.Resource == child.Resource && e.Reply.OK() && r.IsOperator(e.Process)
		})
		cut := slices.ContainsFunc(r.Events[:child.Gone.Seq], func(e *trace.Event) bool {
			return e.Type == trace.WatchEnd && e.Name != trace.WatchStopped && e.Call.Resource == child.Resource
		})
		return cut && relist >= 0 && !slices.ContainsFunc(after[relist:], func(e *trace.Event) bool {
			edited := e.Type == trace.Write && e.Change.UID == subject.UID && e.Change.Previous != nil && e.Change.Object.GetGeneration() > e.Change.Previous.GetGeneration()
			return edited || e.Type == trace.Request && e.Call.Reconcile != 0 && r.Guess(e.Call.Ref, e.Call.Labels, e.Seq) == subject ||
				e.Type == trace.Log && e.Fields["name"] == subject.Name
		})
	})
}
