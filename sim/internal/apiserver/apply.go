package apiserver

import (
	"cmp"
	"encoding/json"
	"errors"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	kjson "sigs.k8s.io/json"

	"github.com/squall/squall/sim/internal/apiserver/crd"
	"github.com/squall/squall/sim/trace"
)

// decodeApplied reads the body of a server-side apply.
func decodeApplied(body []byte) (applied *unstructured.Unstructured, repeated []error, err error) {
	if !json.Valid(body) {
		if body, repeated, err = yamlToJSON(body); err != nil {
			return nil, nil, badRequest("error decoding YAML: error converting YAML to JSON: %v", err)
		}
	}
	applied = &unstructured.Unstructured{Object: map[string]any{}}
	strict, err := kjson.UnmarshalStrict(body, &applied.Object)
	if err != nil {
		return nil, nil, badRequest("error decoding YAML: error unmarshaling JSON: while decoding JSON: %v", err)
	}
	return applied, append(repeated, strict...), nil
}

// application is the revision that a server-side apply makes.
func (w *write) application(body []byte, force bool) revision {
	return revision{creates: w.subresource == "", propose: func(current *entry, old trace.Object) (trace.Object, *edit, error) {
		applied, repeated, err := decodeApplied(body)
		if err != nil {
			return nil, nil, err
		}
		if err := w.checkFields(repeated); err != nil {
			return nil, nil, badRequest("error strict decoding YAML: %v", err)
		}
		if w.subresource == "scale" {
			if applied, err = w.appliedScale(applied, old); err != nil {
				return nil, nil, err
			}
		}
		live := w.res.empty()
		if old != nil {
			live = deepCopy(old)
			live.SetManagedFields(w.server.managedFields(current))
		}
		object, err := w.apply(live, applied, force)
		return object, nil, err
	}}
}

func (w *write) apply(live trace.Object, applied *unstructured.Unstructured, force bool) (trace.Object, error) {
	manager, err := w.server.fieldManager(w.res, w.subresource)
	if err != nil {
		return nil, err
	}
	before := live.GetManagedFields()
	merged, err := manager.Apply(live, applied, w.manager, force)
	if err != nil {
		var conflict *apierrors.StatusError
		if errors.As(err, &conflict) && conflict.ErrStatus.Details != nil {
			slices.SortFunc(conflict.ErrStatus.Details.Causes, func(a, b metav1.StatusCause) int {
				return cmp.Or(cmp.Compare(a.Message, b.Message), cmp.Compare(a.Field, b.Field))
			})
		}
		return nil, err
	}
	// The merged object shares maps with the live one, which is a copy.
	object := merged.(trace.Object)
	object.SetManagedFields(restamp(object.GetManagedFields(), before, w.server.now()))
	if w.res.custom != nil {
		status, hasStatus := content(object)["status"]
		w.untidy = hasStatus && status == nil // storage drops it, so each apply brings it anew
		w.keepsTimes = w.untidy || crd.HasEmptyMetadata(content(object))
		err = w.res.custom.PruneApplied(content(object))
	}
	return object, err
}

// appliedScale rewrites an applied Scale as the same wish about the scaled object.
func (w *write) appliedScale(scale *unstructured.Unstructured, old trace.Object) (*unstructured.Unstructured, error) {
	if kind := scale.GroupVersionKind(); kind != scaleForm.GroupVersionKind {
		return nil, badRequest("invalid object type: %s", kind)
	}
	_, wanted, _ := unstructured.NestedFieldNoCopy(scale.Object, "spec", "replicas")
	scaled, err := w.throughScale(func(before trace.Object) (trace.Object, error) {
		if !wanted {
			return before, nil
		}
		d := scaleForm.decodeMap(scale.Object)
		return d.object, d.err
	}, true)(old)
	if err == nil {
		scaled, err = w.res.scaleOf(scaled)
	}
	if err != nil {
		return nil, err
	}
	applied := &unstructured.Unstructured{}
	applied.SetGroupVersionKind(w.res.GroupVersionKind)
	applied.SetName(w.name)
	applied.SetResourceVersion(scaled.GetResourceVersion())
	if wanted {
		err = unstructured.SetNestedField(applied.Object, part(scaled, "Spec", "Replicas").Int(), w.res.replicasPath()...)
	}
	return applied, err
}
