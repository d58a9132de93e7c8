package apiserver

import (
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/mergepatch"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"k8s.io/apimachinery/pkg/util/validation/field"
	kjson "sigs.k8s.io/json"

	"github.com/squall/squall/sim/internal/apiserver/jsontree"
	"github.com/squall/squall/sim/trace"
)

const (
	jsonPatch      = string(types.JSONPatchType)
	mergePatch     = string(types.MergePatchType)
	strategicPatch = string(types.StrategicMergePatchType)
	applyPatch     = string(types.ApplyYAMLPatchType)

	maxPatchOperations = 10000
)

func (x *exchange) patch() (*Response, error) {
	p := patch{form: x.form, media: x.mediaType(), body: x.body}
	switch accepted := []string{jsonPatch, mergePatch, applyPatch}; {
	case slices.Contains(accepted, p.media):
	case x.res.custom != nil:
		return nil, unsupportedMedia(accepted...)
	case p.media != strategicPatch:
		return nil, routerFailure(http.StatusUnsupportedMediaType, metav1.StatusReasonUnsupportedMediaType, "")
	}
	w, err := x.newWrite()
	if err != nil {
		return nil, err
	}
	if p.media == applyPatch {
		return x.revise(w, w.application(x.body, x.flag("force")))
	}
	return x.revise(w, w.revisionFrom(
		func(old trace.Object) (trace.Object, error) { return p.applyTo(old, w.checkFields) },
		func(old trace.Object) (trace.Object, error) {
			return p.applyTo(old, func([]error) error { return nil })
		}))
}

// patch is a JSON, merge or strategic merge patch.
type patch struct {
	form  *resource
	media string
	body  []byte
}

func (p patch) applyTo(old trace.Object, checkFields func(strict []error) error) (trace.Object, error) {
	apply := p.applyToJSON
	if p.media == strategicPatch {
		apply = p.applyStrategic
	} else if p.media == mergePatch && p.form.custom != nil {
		apply = p.mergeInPlace
	}
	d, shown, err := apply(old)
	if err != nil {
		return nil, err
	}
	if _, ok := errors.AsType[wrongVersion](d.err); ok && p.form.custom == nil {
		return nil, badRequest("%v", d.err)
	}
	if d.err == nil {
		d.err = checkFields(d.strict)
	}
	if d.err != nil {
		return nil, apierrors.NewInvalid(schema.GroupKind{}, "", field.ErrorList{field.Invalid(field.NewPath("patch"), shown(), d.err.Error())})
	}
	return d.object, nil
}

// applyToJSON also returns the text that an error about the result quotes.
func (p patch) applyToJSON(old trace.Object) (*decoded, func() string, error) {
	before, err := plainJSON.marshal(old)
	if err != nil {
		return nil, nil, err
	}
	var after []byte
	var repeated []error
	if p.media == jsonPatch {
		after, err = applyJSONPatch(before, p.body)
	} else if repeated, err = kjson.UnmarshalStrict(p.body, &map[string]any{}); err != nil {
		err = badRequest("error decoding patch: %v", err)
	} else if after, err = jsonpatch.MergePatch(before, p.body); err != nil {
		err = apierrors.NewBadRequest(err.Error())
	}
	if err != nil {
		return nil, nil, err
	}
	d := p.form.decodeJSON(after)
	d.strict = append(repeated, d.strict...)
	return d, func() string { return string(after) }, nil
}

// mergeInPlace is applyToJSON for the commonest write of operators, with no encoding.
func (p patch) mergeInPlace(old trace.Object) (*decoded, func() string, error) {
	var changes map[string]any
	if repeated, err := kjson.UnmarshalStrict(p.body, &changes); err == nil && len(repeated) == 0 && changes != nil {
		// Stored parts are pruned and defaulted already, so those left alone are shared.
		merged, shared := map[string]any{}, map[string]any{}
		for key, value := range content(old) {
			if _, changed := changes[key]; changed || key == "apiVersion" || key == "kind" || key == "metadata" || !p.form.custom.Storage {
				merged[key] = runtime.DeepCopyJSONValue(value)
			} else {
				shared[key] = value
			}
		}
		jsontree.Merge(merged, changes)
		if d := p.form.decodeMap(merged); d.err == nil && len(d.strict) == 0 && merged["kind"] != nil {
			maps.Copy(merged, shared)
			return d, func() string { return "" }, nil
		}
	}
	return p.applyToJSON(old) // whose errors quote the whole document
}

func applyJSONPatch(document, body []byte) ([]byte, error) {
	var shape []struct {
		Op   string `json:"op"`
		Path string `json:"path"`
	}
	if err := unmarshal(body, &shape); err != nil {
		return nil, badRequest("error decoding patch: %v", err)
	}
	operations, err := jsonpatch.DecodePatch(body)
	if err != nil {
		return nil, apierrors.NewBadRequest(err.Error())
	}
	if len(operations) > maxPatchOperations {
		return nil, apierrors.NewRequestEntityTooLargeError(
			fmt.Sprintf("The allowed maximum operations in a JSON patch is %d, got %d", maxPatchOperations, len(operations)))
	}
	// One at a time, because a few copies can double a document beyond any memory.
	for len(operations) > 0 {
		n := slices.IndexFunc(operations, func(o jsonpatch.Operation) bool { return o.Kind() == "copy" }) + 1
		if n == 0 {
			n = len(operations)
		}
		if document, err = operations[:n].Apply(document); err != nil || len(document) > 2*maxBodyBytes {
			return nil, generic(http.StatusUnprocessableEntity)
		}
		operations = operations[n:]
	}
	return document, nil
}

func (p patch) applyStrategic(old trace.Object) (*decoded, func() string, error) {
	changes := map[string]any{}
	repeated, err := kjson.UnmarshalStrict(p.body, &changes)
	if err != nil {
		return nil, nil, apierrors.NewBadRequest(err.Error())
	}
	before, err := runtime.DefaultUnstructuredConverter.ToUnstructured(old)
	if err != nil {
		return nil, nil, err
	}
	after, err := strategicpatch.StrategicMergeMapPatch(before, changes, p.form.New())
	is := func(causes ...error) bool {
		return slices.ContainsFunc(causes, func(cause error) bool { return errors.Is(err, cause) })
	}
	switch {
	case err == nil:
	case is(mergepatch.ErrBadJSONDoc, mergepatch.ErrBadPatchFormatForPrimitiveList, mergepatch.ErrBadPatchFormatForRetainKeys,
		mergepatch.ErrBadPatchFormatForSetElementOrderList, mergepatch.ErrUnsupportedStrategicMergePatchFormat):
		return nil, nil, apierrors.NewBadRequest(err.Error())
	case is(mergepatch.ErrNoListOfLists, mergepatch.ErrPatchContentNotMatchRetainKeys):
		return nil, nil, generic(http.StatusUnprocessableEntity)
	default:
		return nil, nil, err
	}
	d := p.form.decodeMap(after)
	d.strict = append(repeated, d.strict...)
	return d, func() string { return fmt.Sprintf("%+v", changes) }, nil
}
