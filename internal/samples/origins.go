package samples

import (
	"errors"
	"fmt"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/squall/squall/internal/manifest"
)

// Origins has where manifests and patches were read, for errors. The zero value is ready for use.
type Origins struct {
	objects sync.Map // *unstructured.Unstructured to manifest.Document
	// patches goes by a patch's printed form, which stays the same as steps are moved.
	patches sync.Map // string to manifest.Document
}

// Note records that an object is, or was made from, a document.
func (o *Origins) Note(object *unstructured.Unstructured, origin manifest.Document) {
	o.objects.Store(object, origin)
}

// NotePatch is like [Origins.Note] for a patch.
func (o *Origins) NotePatch(patch Patch, origin manifest.Document) {
	o.patches.Store(fmt.Sprint(patch), origin)
}

// Of returns where an object was read. o may be nil.
func (o *Origins) Of(object *unstructured.Unstructured) (manifest.Document, bool) {
	if o == nil {
		return manifest.Document{}, false
	}
	found, _ := o.objects.Load(object)
	origin, known := found.(manifest.Document)
	return origin, known
}

// BadInput is the refusal of a step's manifest or patch, whose place is not known yet.
type BadInput struct {
	Object *unstructured.Unstructured
	Patch  Patch
	Err    error
}

func (b *BadInput) Error() string { return b.Err.Error() }
func (b *BadInput) Unwrap() error { return b.Err }

// Place gives a [BadInput] its file and line, if they are known here. Any other error is returned as it is.
func (o *Origins) Place(err error) error {
	bad, ok := errors.AsType[*BadInput](err)
	if !ok || o == nil {
		return err
	}
	if origin, known := o.patches.Load(fmt.Sprint(bad.Patch)); known && bad.Patch != nil {
		return origin.(manifest.Document).Refused(bad.Err)
	}
	if origin, known := o.Of(bad.Object); known {
		return origin.Refused(bad.Err)
	}
	return err
}

// OtherNamespace lets a run meet namespace deletion, which "default" is spared.
const OtherNamespace = "team-a"

// Moved returns a sample as it is in [OtherNamespace], unless it names a namespace itself.
func (s *Set) Moved(object *unstructured.Unstructured) *unstructured.Unstructured {
	if object.GetNamespace() != "" || object.GetKind() == "Namespace" {
		return object
	}
	if moved, known := s.moved.Load(object); known {
		return moved.(*unstructured.Unstructured)
	}
	moved := object.DeepCopy()
	moved.SetNamespace(OtherNamespace)
	if origin, known := s.Origins.Of(object); known {
		s.Origins.Note(moved, origin)
	}
	s.moved.Store(object, moved)
	return moved
}

// AnyMoved reports whether one of the objects is in [OtherNamespace], and no sample is.
func (s *Set) AnyMoved(objects []*unstructured.Unstructured) bool {
	away := func(object *unstructured.Unstructured) bool { return object.GetNamespace() == OtherNamespace }
	return slices.ContainsFunc(objects, away) && !slices.ContainsFunc(s.Subjects, func(sample *Sample) bool { return away(sample.Object) }) &&
		!slices.ContainsFunc(s.Supporting, func(d manifest.Document) bool { return away(d.Object) })
}
