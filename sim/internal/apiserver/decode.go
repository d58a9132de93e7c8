package apiserver

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	jsonserializer "k8s.io/apimachinery/pkg/runtime/serializer/json"
	kjson "sigs.k8s.io/json"
	"sigs.k8s.io/yaml"

	"github.com/squall/squall/sim/trace"
)

var protobufPrefix = []byte("k8s\x00")

// decoded is an object as it was sent, pruned and defaulted.
type decoded struct {
	form   *resource
	object trace.Object
	// strict has the unknown and repeated fields.
	strict []error
	err    error
}

func unsupportedMedia(accepted ...string) error {
	return failure(http.StatusUnsupportedMediaType, metav1.StatusReasonUnsupportedMediaType,
		"the body of the request was in an unknown format - accepted media types include: "+strings.Join(accepted, ", "))
}

// decodeBody reads the body of a create or an update.
func (r *resource) decodeBody(media string, body []byte) *decoded {
	var d *decoded
	switch {
	case media == runtime.ContentTypeJSON:
		d = r.decodeJSON(body)
	case media == runtime.ContentTypeYAML:
		data, repeated, err := yamlToJSON(body)
		if d = r.decodeJSON(data); err != nil {
			d.err = err
		}
		d.strict = append(repeated, d.strict...)
	case media == runtime.ContentTypeProtobuf && r.custom == nil:
		d = &decoded{form: r, object: r.New()}
		var kind schema.GroupVersionKind
		if kind, d.err = decodeProtobuf(body, d.object.(message)); d.err == nil {
			d.object.GetObjectKind().SetGroupVersionKind(kind)
			d.complete()
		}
	default:
		return &decoded{form: r, err: unsupportedMedia(mediaTypes...)}
	}
	var version wrongVersion
	if errors.As(d.err, &version) {
		d.err = badRequest("%v", version)
	} else if d.err != nil {
		d.err = r.unreadable(d.err)
	}
	return d
}

func (r *resource) unreadable(err error) error {
	return badRequest("%s in version %q cannot be handled as a %[1]s: %[3]v", r.Kind.Kind, r.Version, err)
}

func (r *resource) decodeJSON(data []byte) *decoded {
	d := &decoded{form: r, object: r.New()}
	var target any = d.object
	if u, ok := d.object.(*unstructured.Unstructured); ok {
		target = &u.Object
	}
	if d.strict, d.err = kjson.UnmarshalStrict(data, target); d.err != nil {
		if _, err := jsonserializer.DefaultMetaFactory.Interpret(data); err != nil {
			d.err = syntaxError{err}
		}
		return d
	}
	if r.custom != nil && d.object.GetObjectKind().GroupVersionKind().Kind == "" {
		d.err = runtime.NewMissingKindErr(string(data))
		return d
	}
	d.complete()
	return d
}

// decodeMap reads an object from JSON data, which it takes over.
func (r *resource) decodeMap(data map[string]any) *decoded {
	d := &decoded{form: r, object: r.New()}
	if u, ok := d.object.(*unstructured.Unstructured); ok {
		u.Object = data
	} else if d.err = runtime.DefaultUnstructuredConverter.FromUnstructuredWithValidation(data, d.object, true); d.err != nil {
		strict, ok := runtime.AsStrictDecodingError(d.err)
		if !ok {
			return d
		}
		d.strict, d.err = strict.Errors(), nil
	}
	d.complete()
	return d
}

type syntaxError struct{ error }

type wrongVersion struct{ sent, want string }

func (e wrongVersion) Error() string {
	return fmt.Sprintf("the API version in the data (%s) does not match the expected API version (%s)", e.sent, e.want)
}

// complete checks the object's kind, then prunes and defaults it.
func (d *decoded) complete() {
	r, kind := d.form, d.object.GetObjectKind().GroupVersionKind()
	if (kind.Version != "" || r.custom != nil) && kind.GroupVersion() != r.GroupVersion() {
		d.err = wrongVersion{kind.GroupVersion().String(), r.GroupVersion().String()}
		return
	}
	if r.custom != nil {
		var unknown []string
		if unknown, d.err = r.custom.Prune(content(d.object)); d.err != nil {
			return
		}
		for _, path := range unknown {
			d.strict = append(d.strict, fmt.Errorf("unknown field %q", path))
		}
	} else if kind.Kind != "" && kind.Kind != r.Kind.Kind {
		d.err = fmt.Errorf("the data is of kind %q", kind.Kind)
		return
	} else {
		d.object.GetObjectKind().SetGroupVersionKind(r.GroupVersionKind)
	}
	if r.Default != nil {
		r.Default(d.object)
	}
}

func decodeProtobuf(body []byte, into message) (schema.GroupVersionKind, error) {
	data, ok := bytes.CutPrefix(body, protobufPrefix)
	if !ok {
		return schema.GroupVersionKind{}, fmt.Errorf("provided data does not appear to be a protobuf message, expected prefix %v", protobufPrefix)
	}
	var envelope runtime.Unknown
	if err := envelope.Unmarshal(data); err != nil {
		return schema.GroupVersionKind{}, err
	}
	return envelope.GroupVersionKind(), into.Unmarshal(envelope.Raw)
}

// yamlToJSON also returns a complaint about repeated keys, which the JSON hides.
func yamlToJSON(body []byte) (data []byte, repeated []error, err error) {
	data, strictErr := yaml.YAMLToJSONStrict(body)
	if strictErr == nil {
		return data, nil, nil
	}
	data, err = yaml.YAMLToJSON(body)
	return data, []error{strictErr}, err
}

func cloneLabels(object trace.Object) map[string]string { return maps.Clone(object.GetLabels()) }

// unmarshal reads JSON as Kubernetes does: keys are case-sensitive, and whole numbers stay so.
func unmarshal(data []byte, into any) error {
	return kjson.UnmarshalCaseSensitivePreserveInts(data, into)
}
