package apiserver

import (
	"bytes"
	"cmp"
	"encoding/hex"
	"fmt"
	"maps"
	"net/http"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	jsonserializer "k8s.io/apimachinery/pkg/runtime/serializer/json"
	"k8s.io/client-go/kubernetes/scheme"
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
			d.err = unrecognised{err}
		}
		d.strict = append(repeated, d.strict...)
	case media == runtime.ContentTypeProtobuf && r.custom == nil:
		d = &decoded{form: r, object: r.New()}
		var kind schema.GroupVersionKind
		if kind, d.err = decodeProtobuf(body, d.object.(message)); d.err == nil {
			d.object.GetObjectKind().SetGroupVersionKind(kind)
			d.complete()
		} else if kind.Empty() {
			d.err = unrecognised{d.err}
		}
	default:
		return &decoded{form: r, err: unsupportedMedia(mediaTypes...)}
	}
	if d.err != nil {
		d.err = d.refusal(body)
	}
	return d
}

// refusal is the reply to a body that could not be decoded.
func (d *decoded) refusal(body []byte) error {
	switch err := d.err.(type) { //nolint:errorlint // the decoder never wraps these
	case wrongVersion:
		return badRequest("%v", err)
	case wrongKind:
		return badRequest("%s in version %q cannot be handled as a %s: %v", err.sent.Kind, err.sent.Version, d.form.Kind.Kind, err)
	case unrecognised:
		const shown = 30
		summary := string(body[:min(len(body), shown)])
		if len(body) == 0 {
			summary = "<empty>"
		} else if body[0] != '{' {
			summary = hex.EncodeToString([]byte(summary))
		}
		if len(body) > shown {
			summary += " ..."
		}
		return badRequest("the object provided is unrecognized (must be of type %s): %v (%s)", d.form.Kind.Kind, err, summary)
	}
	return d.form.unreadable(d.err)
}

func (r *resource) unreadable(err error) error {
	return badRequest("%s in version %q cannot be handled as a %[1]s: %[3]v", r.Kind.Kind, r.Version, err)
}

func (r *resource) decodeJSON(data []byte) *decoded {
	d := &decoded{form: r, object: r.New()}
	if d.strict, d.err = kjson.UnmarshalStrict(data, jsonTarget(d.object)); d.err != nil {
		if _, err := jsonserializer.DefaultMetaFactory.Interpret(data); err != nil {
			d.err = unrecognised{err}
		}
		return d
	}
	if r.custom != nil && d.object.GetObjectKind().GroupVersionKind().Kind == "" {
		d.err = unrecognised{runtime.NewMissingKindErr(string(data))}
		return d
	}
	d.complete()
	return d
}

func jsonTarget(object trace.Object) any {
	if u, ok := object.(*unstructured.Unstructured); ok {
		return &u.Object
	}
	return object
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

// unrecognised is an error met before the body's kind was known.
type unrecognised struct{ error }

type wrongKind struct{ sent, want schema.GroupVersionKind }

func (e wrongKind) Error() string {
	if !scheme.Scheme.Recognizes(e.sent) {
		return runtime.NewNotRegisteredErrForKind("pkg/api/legacyscheme/scheme.go:30", e.sent).Error()
	}
	group, _, _ := strings.Cut(cmp.Or(e.want.Group, "core"), ".")
	return fmt.Sprintf("converting (%s.%s) to (%s.%s): unknown conversion", e.sent.Version, e.sent.Kind, group, e.want.Kind)
}

type wrongVersion struct{ sent, want string }

func (e wrongVersion) Error() string {
	return fmt.Sprintf("the API version in the data (%s) does not match the expected API version (%s)", e.sent, e.want)
}

// complete checks the object's kind, then prunes and defaults it.
func (d *decoded) complete() {
	r, kind := d.form, d.object.GetObjectKind().GroupVersionKind()
	if r == evictionForm && kind.Version == "v1beta1" {
		kind.Version = r.Version // older clients still send it, and its fields are the same
	}
	if r.custom == nil && kind != r.GroupVersionKind {
		if kind.Kind = cmp.Or(kind.Kind, r.Kind.Kind); kind.Version == "" {
			kind = r.GroupVersion().WithKind(kind.Kind)
		}
		if kind != r.GroupVersionKind && (kind.Kind != r.Kind.Kind || !scheme.Scheme.Recognizes(kind)) {
			d.err = wrongKind{kind, r.GroupVersionKind}
			return
		}
	}
	if kind.GroupVersion() != r.GroupVersion() {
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
