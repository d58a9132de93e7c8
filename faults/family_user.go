package faults

import (
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/squall/squall/internal/aim"
	"github.com/squall/squall/internal/history"
	"github.com/squall/squall/sim/trace"
)

// The label, annotations and finalizer that faults leave on objects for a while.
const (
	markEdit  = history.FaultMark + "edit"
	markTouch = history.FaultMark + "touch"
	markOther = history.FaultMark + "other-writer"
)

// strikeUserObject hits the oldest selected object that the user made, Skip aside.
// It spares what sets the stage, unless the fault names its resource.
func (in *injection) strikeUserObject(hit func(created *trace.Change) bool) {
	in.strikeObject(func(e *trace.Event) bool {
		return createdByUser(e) && (in.Match.Resource != "" || !history.Scaffolding(e.Change.Ref))
	}, hit)
}

// strikeChild is strikeUserObject for what an operator made.
func (in *injection) strikeChild(hit func(created *trace.Change) bool) {
	in.strikeObject(func(e *trace.Event) bool {
		return e.Type == trace.Write && e.Change.Type == watch.Added && in.trace.Role(e.Process) == trace.RoleOperator && !history.Bookkeeping(e.Change.Ref)
	}, hit)
}

func (in *injection) strikeObject(creates func(*trace.Event) bool, hit func(created *trace.Change) bool) {
	var made []*trace.Change
	collect := func(e *trace.Event) {
		if creates(e) {
			made = append(made, e.Change)
		}
	}
	for _, e := range in.trace.Events {
		collect(e)
	}
	in.world.Observe(collect)
	in.strike(in.Every, creates, func() bool {
		selected := slices.DeleteFunc(slices.Clone(made), func(c *trace.Change) bool {
			o := in.world.Get(c.Ref)
			return o == nil || o.GetUID() != c.UID || aim.Terminating(o) || !in.Match.Object(c.Ref, o.GetLabels())
		})
		if len(selected) == 0 || !hit(rotated(selected, in.Skip)[0]) {
			return false
		}
		in.hits++
		return true
	})
}

func createdByUser(e *trace.Event) bool {
	return e.Type == trace.Write && e.Process == trace.User && e.Change.Type == watch.Added
}

// deleteAsUser deletes as kubectl does: a Job's pods go with it.
func (in *injection) deleteAsUser(ref trace.Ref) {
	policy := metav1.DeletePropagationBackground
	in.insist(func() error {
		return in.world.Delete(trace.User, ref, metav1.DeleteOptions{PropagationPolicy: &policy})
	})
}

// change edits a copy of an object and stores it. An absent object is no error.
func (in *injection) change(actor string, ref trace.Ref, edit func(trace.Object)) error {
	current := in.world.Get(ref)
	if current == nil {
		return nil
	}
	changed := current.DeepCopyObject().(trace.Object)
	edit(changed)
	_, err := in.world.Update(actor, ref, "", changed)
	return err
}

// insist repeats a write that fails on the server's side, as it does while a
// webhook is down. A write that is refused for good earns a note.
func (in *injection) insist(write func() error) {
	switch err := write(); {
	case err == nil, apierrors.IsNotFound(err), apierrors.IsAlreadyExists(err):
	case apierrors.IsInternalError(err):
		in.world.After(5*time.Second, func() { in.insist(write) })
	default:
		in.world.Record(&trace.Event{Type: trace.Note, Message: "a write by the fault " + in.Kind + " was refused: " + err.Error()})
	}
}

// withKey returns m with key set to value or, for an empty value, removed.
func withKey(m map[string]string, key, value string) map[string]string {
	if value == "" {
		if delete(m, key); len(m) == 0 {
			return nil
		}
		return m
	}
	if m == nil {
		m = map[string]string{}
	}
	m[key] = value
	return m
}

func (in *injection) annotate(actor string, ref trace.Ref, key, value string) error {
	return in.change(actor, ref, func(o trace.Object) { o.SetAnnotations(withKey(o.GetAnnotations(), key, value)) })
}
