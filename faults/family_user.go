package faults

import (
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/squall/squall/sim/trace"
)

// otherWriter is the actor that stands for a controller outside the test.
const otherWriter = "other-writer"

// The label, annotations and finalizer that faults leave on objects for a while.
const (
	markEdit  = "faults.squall.test/edit"
	markTouch = "faults.squall.test/touch"
	markOther = "faults.squall.test/other-writer"
)

// strikeUserObject hits the oldest selected object that the user made, Skip aside.
func (in *injection) strikeUserObject(hit func(created *trace.Change) bool) {
	var made []*trace.Change
	collect := func(e *trace.Event) {
		if createdByUser(e) && (in.Match.Resource != "" || !scaffolding(e.Change.Ref)) {
			made = append(made, e.Change)
		}
	}
	for _, e := range in.trace.Events {
		collect(e)
	}
	in.world.Observe(collect)
	in.strike(in.Every, createdByUser, func() bool {
		selected := slices.DeleteFunc(slices.Clone(made), func(c *trace.Change) bool {
			o := in.world.Get(c.Ref)
			return o == nil || o.GetUID() != c.UID || terminating(o) || !in.Match.Object(c.Ref, o.GetLabels())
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

// scaffolding reports whether an object sets the stage, and is not the
// operator's work. User faults spare it unless they name its resource.
func scaffolding(ref trace.Ref) bool {
	switch ref.Group {
	case "apiextensions.k8s.io", "admissionregistration.k8s.io", "rbac.authorization.k8s.io", "storage.k8s.io", "scheduling.k8s.io":
		return true
	}
	return ref.Group == "" && (ref.Resource == namespaces.Resource || ref.Resource == nodes.Resource || ref.Resource == "serviceaccounts")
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

// userObject aims a fault at an object of the user's, mostly while the operator
// is still at work on it.
func (d *draw) userObject(kind string) (Fault, bool) {
	if len(d.subjects) == 0 {
		return Fault{}, false
	}
	if e, ok := d.call((*trace.Call).Mutates); ok && d.chance(60) {
		if f, ok := d.atOwner(kind, e, 0); ok {
			return f, true
		}
	}
	subject := oneOf(d, d.subjects...)
	return d.sinceUser(subject, d.seconds(1, 2, 5, 10)).fault(kind, objectMatch(subject.Change.Ref)), true
}

// atOwner aims a fault at the user's object on whose behalf e happened, some
// time after e.
func (d *draw) atOwner(kind string, e *trace.Event, later time.Duration) (Fault, bool) {
	owner := d.owner(e)
	if owner == nil {
		return Fault{}, false
	}
	return d.sinceUser(e, later).fault(kind, objectMatch(owner.Change.Ref)), true
}

func objectMatch(ref trace.Ref) trace.Match {
	m := trace.Match{Resource: ref.Resource, Name: ref.Name}
	if ref.Namespace != metav1.NamespaceDefault {
		m.Namespace = ref.Namespace
	}
	return m
}
