package conformance

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"time"

	jsonpatch "github.com/evanphx/json-patch/v5"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/yaml"
)

// A reply is an answer or a watch event, as it came.
type reply struct {
	step    string
	code    int
	headers []string
	body    any
	at      time.Time
	// hidden replies are not compared, but their versions and UIDs still count.
	hidden bool
	picks  []string
}

// pick compares only these paths of the body. Use it where the rest is not the
// case's subject and cannot be the same, such as a list of the whole cluster.
func (r *reply) pick(paths ...string) *reply {
	r.picks = paths
	return r
}

// value follows a path such as "spec.ports.0.name". A * maps over a list, and a
// dot inside a key is written ~.
func (r *reply) value(path string) any { return lookup(r.body, path) }

func (r *reply) text(path string) string {
	switch value := r.value(path).(type) {
	case nil:
		return ""
	case string:
		return value
	default:
		return toJSON(value)
	}
}

// count is the length of a list.
func (r *reply) count(path string) int {
	list, _ := r.value(path).([]any)
	return len(list)
}

func (r *reply) version() string { return r.text("metadata.resourceVersion") }

func (r *reply) uid() string { return r.text("metadata.uid") }

// with returns the body after a merge patch, ready to be sent back.
func (r *reply) with(patch string) string {
	change, err := yaml.YAMLToJSON([]byte(patch))
	if err == nil {
		change, err = jsonpatch.MergePatch([]byte(toJSON(r.body)), change)
	}
	if err != nil {
		panic(abort{fmt.Errorf("change the reply to %s: %w", r.step, err)})
	}
	return string(change)
}

func lookup(value any, path string) any {
	if path == "" {
		return value
	}
	key, rest, _ := strings.Cut(path, ".")
	switch value := value.(type) {
	case map[string]any:
		return lookup(value[strings.ReplaceAll(key, "~", ".")], rest)
	case []any:
		if key == "*" {
			each := make([]any, len(value))
			for i, item := range value {
				each[i] = lookup(item, rest)
			}
			return each
		}
		if i, err := strconv.Atoi(key); err == nil && i < len(value) {
			return lookup(value[i], rest)
		}
	}
	return nil
}

func toJSON(value any) string {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		panic(err)
	}
	return strings.TrimSpace(text.String())
}

var protobufDecoder = func() runtime.Decoder {
	types := runtime.NewScheme()
	if err := scheme.AddToScheme(types); err != nil {
		panic(err)
	}
	if err := metav1.AddMetaToScheme(types); err != nil {
		panic(err)
	}
	return serializer.NewCodecFactory(types).UniversalDeserializer()
}()

// decode reads JSON, protobuf or a YAML object, and leaves anything else as text.
func decode(body []byte) (value any) {
	if bytes.HasPrefix(body, []byte("k8s\x00")) {
		object, kind, err := protobufDecoder.Decode(body, nil, nil)
		if err != nil {
			return "undecodable protobuf: " + err.Error()
		}
		object.GetObjectKind().SetGroupVersionKind(*kind)
		body = []byte(toJSON(object))
	}
	if json.Unmarshal(body, &value) == nil || bytes.HasPrefix(body, []byte("apiVersion:")) && yaml.Unmarshal(body, &value) == nil {
		return value
	}
	return string(body)
}
