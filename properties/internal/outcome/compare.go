package outcome

import (
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/squall/squall/properties/internal/history"
	"github.com/squall/squall/sim/trace"
)

// Side is one subject in one run.
type Side struct {
	Run     *Run
	Subject *history.Object
}

// Pair is a subject and its counterpart in each reference run.
type Pair struct {
	Side
	References []Side
}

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
}

type input struct {
	ref  trace.Ref
	what string
}

// NewRun reads the inputs of a run.
func NewRun(h *history.History) *Run {
	r := &Run{History: h, inputs: map[input]int{}, hits: map[*history.Object]map[string]int{}}
	for _, write := range h.All(trace.Write) {
		switch {
		case write.Process == history.OtherWriter:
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

// addMarks notes the other writer's labels and annotations. They should change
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

// Pairs returns the subjects that can soundly be compared: those that met the same
// user, pod and node faults in this run as in references that settled.
func Pairs(run *Run, references []*Run) []Pair {
	var pairs []Pair
	alike := slices.DeleteFunc(slices.Clone(references), func(r *Run) bool {
		return !r.Settled() || !maps.Equal(r.inputs, run.inputs)
	})
	for _, subject := range run.Subjects {
		pair := Pair{Side: Side{run, subject}}
		for _, reference := range alike {
			if other, ok := pair.in(reference); ok && maps.Equal(run.hits[subject], reference.hits[other.Subject]) && !pair.letDown(reference) {
				pair.References = append(pair.References, other)
			}
		}
		// Several references are given to mask what varies, which takes two.
		if len(pair.References) >= max(1, min(2, len(references))) {
			pairs = append(pairs, pair)
		}
	}
	return pairs
}

// letDown reports whether a subject of another resource, on which this one may depend,
// failed here and not in the reference. That failure is judged, and not what follows from it.
func (s Side) letDown(reference *Run) bool {
	return slices.ContainsFunc(s.Run.Subjects, func(o *history.Object) bool {
		neighbour := Side{s.Run, o}
		if o.Resource == s.Subject.Resource || !neighbour.Failed() || s.Failed() {
			return false
		}
		twin, ok := neighbour.in(reference)
		return ok && !twin.Failed()
	})
}

// in finds the same incarnation, with the same final spec, in another run.
func (s Side) in(other *Run) (Side, bool) {
	here, there := s.Run.Namesakes(s.Subject.Ref), other.Namesakes(s.Subject.Ref)
	if len(here) != len(there) {
		return Side{}, false
	}
	twin := Side{other, there[slices.Index(here, s.Subject)]}
	return twin, maps.Equal(Flatten(s.asked(), "spec", "data"), Flatten(twin.asked(), "spec", "data"))
}

// asked returns the subject as the user last wrote it.
func (s Side) asked() trace.Object {
	for _, write := range slices.Backward(s.Subject.Writes) {
		if s.Run.IsOutsider(write.Process) && write.Process != history.OtherWriter && write != s.Subject.Doomed {
			return write.Change.Object
		}
	}
	return s.Subject.Created().Change.Object
}

// Family is everything that was made for the subject.
func (s Side) Family() []*history.Object { return s.Run.Family(s.Subject) }

// Failed reports whether the subject's last status tells of a failure.
func (s Side) Failed() bool { return StatusOf(s.Subject.Latest()).Failed() }

// Shaken reports whether a pod or node fault may have hit the subject's pods.
func (s Side) Shaken() bool { return s.Run.nodeFault || len(s.Run.hits[s.Subject]) > 0 }

// Reborn reports whether the subject had an earlier namesake.
func (s Side) Reborn() bool { return s.Run.Namesakes(s.Subject.Ref)[0] != s.Subject }

// Edits returns the user's changes that may bear on the subject: those to it and
// its family, and those to objects of other resources, to which it may refer.
func (s Side) Edits() []*trace.Event {
	var edits []*trace.Event
	first, _ := slices.BinarySearchFunc(s.Run.changes, s.Subject.Created().Seq, func(write *trace.Event, seq int) int { return write.Seq - seq })
	for _, write := range s.Run.changes[first:] {
		if s.Subject.Doomed != nil && write.Seq >= s.Subject.Doomed.Seq {
			break
		}
		owner := s.Run.Subject(s.Run.ByUID(write.Change.UID))
		if owner == s.Subject || owner != nil && owner.Resource != s.Subject.Resource {
			edits = append(edits, write)
		}
	}
	return edits
}

// lastChange returns the last write to the subject or its family.
func (s Side) lastChange() *trace.Event {
	last := s.Subject.LastWrite()
	for _, o := range s.Family() {
		if o.LastWrite().Seq > last.Seq {
			last = o.LastWrite()
		}
	}
	return last
}

// Needs is how long the first reference took to come to rest after its last input.
// It is in whole minutes, so that a replay of the reference gives the same.
func (p Pair) Needs() time.Duration {
	r := p.References[0]
	return max(0, r.lastChange().At-r.Run.lastInput).Truncate(time.Minute)
}

// Witnessed reports whether the references watched the subject for as long as it
// had lived at e. Later on, a timer of the operator's may have fired.
func (p Pair) Witnessed(e *trace.Event) bool {
	return !slices.ContainsFunc(p.References, func(r Side) bool {
		return r.Run.Duration()-r.Subject.Created().At < e.At-p.Subject.Created().At
	})
}

// census counts, by resource, the working objects that programs had made for the
// subject just before position seq.
func (s Side) census(seq int) map[string]int {
	counts := map[string]int{}
	for _, o := range s.Family() {
		// What has no owner may be inherited from a namesake in one run and new in another.
		if s.Run.IsProgram(o.Maker()) && o.Active(seq) && (o.Owner != nil || !s.Reborn()) {
			counts[o.Resource]++
		}
	}
	return counts
}

// InStep reports whether each edit found the same children in every run. If not,
// an operator that reads part of the spec only once has rightly built something else.
func (p Pair) InStep() bool {
	edits := p.Edits()
	for _, r := range p.References {
		if !slices.EqualFunc(edits, r.Edits(), func(here, there *trace.Event) bool {
			counts := p.census(here.Seq)
			return len(counts) > 0 && maps.Equal(counts, r.census(there.Seq))
		}) {
			return false
		}
	}
	return true
}

// obstructed reports whether something that is not the operator's holds the
// subject back: a full cluster or another writer's finalizer.
func (s Side) obstructed() bool {
	return slices.ContainsFunc(s.Family(), func(o *history.Object) bool {
		pod, isPod := o.At(s.Run.End()).(*corev1.Pod)
		return isPod && Unschedulable(pod) || HeldByOutsider(s.Run.History, o)
	})
}

// HeldByOutsider reports whether a deletion waits for a finalizer that the user or
// another writer added to an existing object.
func HeldByOutsider(h *history.History, o *history.Object) bool {
	return o.Doomed != nil && o.Gone == nil && slices.ContainsFunc(o.Latest().GetFinalizers(), func(finalizer string) bool {
		author := o.FinalizerAuthor(finalizer)
		return h.IsOutsider(author.Process) && author != o.Created() && author != o.Doomed
	})
}

// Unschedulable reports whether the scheduler has found no node for a pod.
func Unschedulable(pod *corev1.Pod) bool {
	return slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodScheduled && c.Status == corev1.ConditionFalse && c.Reason == corev1.PodReasonUnschedulable
	})
}
