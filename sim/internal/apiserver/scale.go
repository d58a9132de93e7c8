package apiserver

import (
	"fmt"
	"reflect"

	admissionv1 "k8s.io/api/admission/v1"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/squall/squall/sim/internal/apiserver/crd"
	"github.com/squall/squall/sim/trace"
)

// part finds a field of a built-in object. Every scalable kind has the same names.
func part(object trace.Object, section, name string) reflect.Value {
	return reflect.ValueOf(object).Elem().FieldByName(section).FieldByName(name)
}

// replicasPath is where the kind keeps its wanted number of replicas.
func (r *resource) replicasPath() []string {
	if r.custom != nil {
		return crd.Path(r.custom.Scale().SpecReplicasPath)
	}
	return []string{"spec", "replicas"}
}

func (r *resource) scaleOf(object trace.Object) (trace.Object, error) {
	scale := scaleForm.empty().(*autoscalingv1.Scale)
	scale.ObjectMeta = metav1.ObjectMeta{
		Name: object.GetName(), Namespace: object.GetNamespace(), UID: object.GetUID(),
		ResourceVersion: object.GetResourceVersion(), CreationTimestamp: object.GetCreationTimestamp(),
	}
	if r.custom != nil {
		// Validation has made sure of the types.
		paths := r.custom.Scale()
		wanted, _, _ := unstructured.NestedInt64(content(object), r.replicasPath()...)
		observed, _, _ := unstructured.NestedInt64(content(object), crd.Path(paths.StatusReplicasPath)...)
		scale.Spec.Replicas, scale.Status.Replicas = int32(wanted), int32(observed)
		if paths.LabelSelectorPath != nil {
			scale.Status.Selector = fieldAt(crd.Path(*paths.LabelSelectorPath))(object)
		}
		return scale, nil
	}
	if wanted := part(object, "Spec", "Replicas").Interface().(*int32); wanted != nil {
		scale.Spec.Replicas = *wanted
	}
	scale.Status.Replicas = part(object, "Status", "Replicas").Interface().(int32)
	switch selected := part(object, "Spec", "Selector").Interface().(type) {
	case map[string]string:
		scale.Status.Selector = labels.SelectorFromSet(selected).String()
	case *metav1.LabelSelector:
		parsed, err := metav1.LabelSelectorAsSelector(selected)
		if err != nil {
			return nil, apierrors.NewBadRequest(err.Error())
		}
		scale.Status.Selector = parsed.String()
	}
	return scale, nil
}

// checkScalable refuses to show the scale of a custom resource that has no replicas.
func (r *resource) checkScalable(object trace.Object) error {
	if r.custom != nil && fieldAt(r.replicasPath())(object) == "" {
		return apierrors.NewInternalError(fmt.Errorf("the spec replicas field %q does not exist", r.custom.Scale().SpecReplicasPath))
	}
	return nil
}

// withoutZeroReplicas shows an object to the field manager as a Scale would, in
// which zero is no value and so has no owner.
func (r *resource) withoutZeroReplicas(object trace.Object) trace.Object {
	if scale, err := r.scaleOf(object); err != nil || scale.(*autoscalingv1.Scale).Spec.Replicas != 0 {
		return object
	}
	if object = deepCopy(object); r.custom != nil {
		unstructured.RemoveNestedField(content(object), r.replicasPath()...)
	} else {
		part(object, "Spec", "Replicas").SetZero()
	}
	return object
}

// throughScale turns a source of Scales into a source of the scaled object.
func (w *write) throughScale(next source, admit bool) source {
	return func(old trace.Object) (trace.Object, error) {
		before, err := w.res.scaleOf(old)
		if err != nil {
			return nil, err
		}
		after, err := next(before)
		if err == nil && admit {
			after, err = w.admitScale(after, before)
		}
		if err != nil {
			return nil, err
		}
		object, replicas := deepCopy(old), after.(*autoscalingv1.Scale).Spec.Replicas
		if version := after.GetResourceVersion(); version != "" {
			object.SetResourceVersion(version)
		}
		if w.res.custom != nil {
			return object, unstructured.SetNestedField(content(object), int64(replicas), w.res.replicasPath()...)
		}
		part(object, "Spec", "Replicas").Set(reflect.ValueOf(&replicas))
		return object, nil
	}
}

func (w *write) admitScale(scale, old trace.Object) (trace.Object, error) {
	if err := w.checkIdentity(scale); err != nil {
		return nil, err
	}
	replicas := int64(scale.(*autoscalingv1.Scale).Spec.Replicas)
	if errs := apivalidation.ValidateNonnegativeField(replicas, field.NewPath("spec", "replicas")); len(errs) > 0 && w.res.custom == nil {
		return nil, apierrors.NewInvalid(scaleForm.GroupKind(), w.name, errs)
	}
	return w.review(review{operation: admissionv1.Update, form: scaleForm, object: scale, old: old})
}
