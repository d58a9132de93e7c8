package outcome

import (
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/squall/squall/internal/history"
	"github.com/squall/squall/internal/history/fields"
	"github.com/squall/squall/sim/trace"
)

// Side is one subject in one run.
type Side struct {
	Run     *Run
	Subject *history.Object
	reader  *Reader
}

// Pair is a subject and its counterpart in each reference run.
type Pair struct {
	Side
	References []Side
}

// Pairs returns the subjects that can soundly be compared: those that met the same
// user, pod and node faults in this run as in references that settled. For the
// others it returns why not.
func Pairs(run *Run, references []*Run, reader *Reader) (pairs []Pair, reasons []string) {
	for _, subject := range run.Subjects {
		pair, reason := Pair{Side: Side{run, subject, reader}}, ""
		for _, reference := range references {
			other, found := pair.in(reference)
			switch {
			case !reference.Settled():
				reason = unsettled
			case !found || !maps.Equal(reference.inputs, run.inputs):
				reason = "the user's writes or the node faults were not the same in the reference"
			case !maps.Equal(run.hits[subject], reference.hits[other.Subject]):
				reason = "pod faults did not strike alike in the reference"
			case pair.neighbourFailed(reference):
				reason = "another object, on which one may depend, failed"
			default:
				pair.References = append(pair.References, other)
			}
		}
		if pair.supported(references) {
			pairs = append(pairs, pair)
		} else {
			reasons = append(reasons, reason)
		}
	}
	return pairs, reasons
}

const unsettled = "the reference did not settle"

// supported asks for half of the references, so that with more of them what varies is still masked.
func (p Pair) supported(references []*Run) bool {
	return len(p.References) >= max(1, len(references)/2)
}

// Survivors pairs each subject that is left at the end with the one of its name and
// spec that is left in the references, whatever led there.
func Survivors(run *Run, references []*Run, reader *Reader) (pairs []Pair, reasons []string) {
	for _, subject := range run.Subjects {
		if subject.Doomed != nil {
			continue
		}
		pair, unsure := Pair{Side: Side{run, subject, reader}}, false
		for _, reference := range references {
			twin := Side{reference, reference.Named(subject.Ref, reference.End()), reader}
			switch {
			case twin.Subject == nil || twin.Subject.Doomed != nil || !pair.sameSpec(twin):
			case reference.Settled():
				pair.References = append(pair.References, twin)
			default:
				unsure = true
			}
		}
		if pair.supported(references) {
			pairs = append(pairs, pair)
		} else if unsure {
			reasons = append(reasons, unsettled)
		}
	}
	return pairs, reasons
}

// neighbourFailed reports whether a subject of another resource, on which this one may depend,
// failed here and not in the reference. That failure is judged, and not what follows from it.
func (s Side) neighbourFailed(reference *Run) bool {
	return slices.ContainsFunc(s.Run.Subjects, func(o *history.Object) bool {
		neighbour := Side{s.Run, o, s.reader}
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
	twin := Side{other, there[slices.Index(here, s.Subject)], s.reader}
	return twin, s.sameSpec(twin)
}

func (s Side) sameSpec(other Side) bool { return maps.Equal(Spec(s.asked()), Spec(other.asked())) }

// Spec returns the fields in which a user says what an object should be.
func Spec(object trace.Object) fields.Fields { return fields.Of(object, "spec", "data") }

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
func (s Side) Failed() bool { return s.reader.Failed(s.Subject.Ref, s.Subject.Latest()) }

// PodsDisrupted reports whether a pod or node fault may have hit the subject's pods.
func (s Side) PodsDisrupted() bool { return s.Run.nodeFault || len(s.Run.hits[s.Subject]) > 0 }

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

// Obstructed reports whether something that is not the operator's holds the
// subject back: a full cluster or another writer's finalizer.
func (s Side) Obstructed() bool {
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
