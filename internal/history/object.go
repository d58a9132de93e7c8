package history

import (
	"cmp"
	"slices"
	"sort"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/squall/squall/sim/trace"
)

// Object is one incarnation of an object: a namesake is another.
type Object struct {
	trace.Ref
	UID    types.UID
	Writes []*trace.Event
	// Doomed is the write that began the deletion, and Gone the one that ended
	// it. They are the same for an object that went at once.
	Doomed, Gone *trace.Event
	// Owner is the first owner that the object named or, once that is deleted, one that takes it over.
	Owner *Object

	isSubject bool
	subject   *Object
	family    []*Object
}

// Created is the write that made the object.
func (o *Object) Created() *trace.Event { return o.Writes[0] }

// Maker is who created the object.
func (o *Object) Maker() string { return o.Created().Process }

// LastWrite is the latest write to the object.
func (o *Object) LastWrite() *trace.Event { return o.Writes[len(o.Writes)-1] }

// Latest is the object's present state, or its last if it is gone.
func (o *Object) Latest() trace.Object { return o.LastWrite().Change.Object }

// Before returns the writes that came before position seq of the trace.
func (o *Object) Before(seq int) []*trace.Event {
	return o.Writes[:sort.Search(len(o.Writes), func(i int) bool { return o.Writes[i].Seq >= seq })]
}

// At returns the state just before position seq, or nil if the object did not exist.
func (o *Object) At(seq int) trace.Object {
	writes := o.Before(seq)
	if len(writes) == 0 || writes[len(writes)-1] == o.Gone {
		return nil
	}
	return writes[len(writes)-1].Change.Object
}

// Active reports whether, just before position seq, the object existed and was
// neither being deleted nor a pod that had ended.
func (o *Object) Active(seq int) bool {
	state := o.At(seq)
	return state != nil && state.GetDeletionTimestamp() == nil && !Finished(state)
}

// Finished reports whether an object is a pod that has ended.
func Finished(object trace.Object) bool {
	pod, ok := object.(*corev1.Pod)
	return ok && (pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed)
}

// FinalizerAuthor returns the write that last added a finalizer to the object.
func (o *Object) FinalizerAuthor(finalizer string) *trace.Event {
	for _, write := range slices.Backward(o.Writes) {
		if previous := write.Change.Previous; previous != nil && !slices.Contains(previous.GetFinalizers(), finalizer) {
			return write
		}
	}
	return o.Created()
}

func (h *History) addWrite(e *trace.Event) {
	change := e.Change
	o := h.byUID[change.UID]
	if o == nil {
		o = &Object{Ref: change.Ref, UID: change.UID, isSubject: h.IsOutsider(e.Process) && !Bookkeeping(change.Ref) && !Scenery(change.Ref)}
		h.Objects = append(h.Objects, o)
		h.byUID[o.UID] = o
		h.byRef[o.Ref] = append(h.byRef[o.Ref], o)
		if o.isSubject {
			h.Subjects = append(h.Subjects, o)
			h.byName[o.Name] = append(h.byName[o.Name], o)
		}
	}
	o.Writes = append(o.Writes, e)
	if change.Type == watch.Deleted {
		o.Gone = e
	}
	if o.Doomed == nil && (o.Gone != nil || change.Object.GetDeletionTimestamp() != nil) {
		o.Doomed = e
	}
	if !o.isSubject && (o.Owner == nil || o.Owner.Doomed != nil) {
		o.Owner = cmp.Or(h.ownerOf(o, change.Object), o.Owner)
	}
}

// ownerOf prefers the controller, and never closes a cycle.
func (h *History) ownerOf(o *Object, state trace.Object) *Object {
	var owner *Object
	for _, ref := range state.GetOwnerReferences() {
		if known := h.byUID[ref.UID]; known != nil && (owner == nil || ref.Controller != nil && *ref.Controller) {
			owner = known
		}
	}
	for above := owner; above != nil; above = above.Owner {
		if above == o {
			return nil
		}
	}
	return owner
}

// ByUID returns the object with that UID, or nil.
func (h *History) ByUID(uid types.UID) *Object { return h.byUID[uid] }

// Namesakes returns every incarnation of a name, oldest first.
func (h *History) Namesakes(ref trace.Ref) []*Object { return h.byRef[ref] }

// Named returns the last incarnation created before position seq, or nil. It may be gone.
func (h *History) Named(ref trace.Ref, seq int) *Object {
	for _, o := range slices.Backward(h.byRef[ref]) {
		if o.Created().Seq < seq {
			return o
		}
	}
	return nil
}

// Condemned reports whether a process had asked to delete o before position seq.
func (h *History) Condemned(o *Object, seq int) bool {
	if h.deletes == nil {
		h.deletes = map[trace.Ref][]int{}
		for _, x := range h.Exchanges {
			if x.Verb == "delete" {
				h.deletes[x.Ref] = append(h.deletes[x.Ref], x.Request.Seq)
			}
		}
	}
	return slices.ContainsFunc(h.deletes[o.Ref], func(sent int) bool { return sent > o.Created().Seq && sent < seq })
}

// Existing returns the objects of one resource as they were just before position seq.
func Existing[T trace.Object](h *History, resource string, seq int) []T {
	var found []T
	for _, o := range h.Objects {
		if o.Resource == resource {
			if state, ok := o.At(seq).(T); ok {
				found = append(found, state)
			}
		}
	}
	return found
}

// Ready reports whether an object is a pod that serves.
func Ready(object trace.Object) bool {
	pod, ok := object.(*corev1.Pod)
	return ok && pod.DeletionTimestamp == nil && slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
	})
}
