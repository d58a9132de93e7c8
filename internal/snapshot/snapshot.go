// Package snapshot saves a cluster as plain objects, and starts a run from such objects:
// those of an earlier release, or those that `kubectl get -o yaml` printed.
package snapshot

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/squall/squall/internal/history"
	"github.com/squall/squall/sim/trace"
)

// makerAnnotation says who made a saved object, which nothing else in it may tell.
const makerAnnotation = "squall.test/made-by"

// Its values.
const (
	byUser     = "user"
	byOperator = "operator"
	byCluster  = "cluster"
)

// Take returns what exists at the end of a run, oldest first. It leaves out what every run
// starts with, such as the operator's own manifests, and leases and events.
func Take(record *trace.Trace) ([]*unstructured.Unstructured, error) {
	h := history.New(record)
	begin := slices.IndexFunc(record.Events, func(e *trace.Event) bool { return e.Type == trace.Phase })
	var objects []*unstructured.Unstructured
	for _, o := range h.Objects {
		maker := byCluster
		if h.IsOutsider(o.Maker()) {
			maker = byUser
		} else if h.IsProgram(o.Maker()) {
			maker = byOperator
		}
		if o.LastWrite().Change.Type == watch.Deleted || history.Bookkeeping(o.Ref) || o.Resource == "customresourcedefinitions" || maker == byCluster && o.Created().Seq < begin {
			continue
		}
		object, err := plain(o.Latest())
		if err != nil {
			return nil, err
		}
		annotations := map[string]string{makerAnnotation: maker}
		maps.Copy(annotations, object.GetAnnotations())
		object.SetAnnotations(annotations)
		object.SetResourceVersion("")
		objects = append(objects, object)
	}
	return objects, nil
}

func plain(object trace.Object) (*unstructured.Unstructured, error) {
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(object.DeepCopyObject())
	u := &unstructured.Unstructured{Object: content}
	if kinds, _, unknown := scheme.Scheme.ObjectKinds(object); err == nil && unknown == nil {
		u.SetGroupVersionKind(kinds[0])
	}
	return u, err
}

// makerOf guesses for an object from a real cluster: the user made what has no owner.
func makerOf(object *unstructured.Unstructured) string {
	owners := object.GetOwnerReferences()
	switch maker := object.GetAnnotations()[makerAnnotation]; {
	case maker != "":
		return maker
	case len(owners) == 0:
		return byUser
	case slices.Contains([]string{"apps/v1", "batch/v1"}, owners[0].APIVersion):
		return byCluster
	}
	return byOperator
}

// Asked returns the saved objects that the user made, as the user would apply them anew.
func Asked(objects []*unstructured.Unstructured) (asked []*unstructured.Unstructured) {
	for _, object := range objects {
		if makerOf(object) != byUser || object.GetDeletionTimestamp() != nil || object.GetKind() == "Event" || object.GetKind() == "Lease" {
			continue
		}
		fresh := unmarked(object)
		for _, field := range []string{"uid", "creationTimestamp", "generation", "finalizers", "managedFields"} {
			unstructured.RemoveNestedField(fresh.Object, "metadata", field)
		}
		delete(fresh.Object, "status")
		asked = append(asked, fresh)
	}
	return asked
}

func unmarked(object *unstructured.Unstructured) *unstructured.Unstructured {
	object = object.DeepCopy()
	annotations := object.GetAnnotations()
	if delete(annotations, makerAnnotation); len(annotations) == 0 {
		annotations = nil
	}
	object.SetAnnotations(annotations)
	return object
}
