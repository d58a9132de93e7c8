// Package outcome reads what became of the user's objects without knowing their
// types, and compares that between a run and its references.
package outcome

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/squall/squall/sim/trace"
)

// Fields maps the path of each leaf of an object to its value. An item of a list
// goes by its type, name or value where it has one, and else by its place:
// status.conditions[Ready].status, metadata.finalizers[a/b], spec.rules[#0].host.
type Fields map[string]string

// Flatten returns the fields under the given top-level keys, or all but
// metadata.managedFields if there are none.
func Flatten(object trace.Object, keys ...string) Fields {
	fields := Fields{}
	for key, value := range content(object) {
		if len(keys) == 0 || slices.Contains(keys, key) {
			fields.add(key, value)
		}
	}
	return fields
}

func content(object trace.Object) map[string]any {
	switch object := object.(type) {
	case nil:
		return nil
	case *unstructured.Unstructured:
		return object.Object
	default:
		converted, _ := runtime.DefaultUnstructuredConverter.ToUnstructured(object) // Stored types always convert.
		return converted
	}
}

func (f Fields) add(path string, value any) {
	switch value := value.(type) {
	case nil:
	case map[string]any:
		for key, inner := range value {
			if key != "managedFields" {
				f.add(path+"."+key, inner)
			}
		}
	case []any:
		for i, item := range value {
			f.add(path+"["+itemKey(i, item, f, path)+"]", item)
		}
	case string:
		f[path] = value
	default:
		f[path] = fmt.Sprint(value)
	}
}

func itemKey(index int, item any, known Fields, path string) string {
	switch item := item.(type) {
	case string:
		return item
	case map[string]any:
		for _, key := range []string{"name", "type"} {
			if name, ok := item[key].(string); ok && known[path+"["+name+"]."+key] == "" {
				return name
			}
		}
	}
	return "#" + strconv.Itoa(index)
}

// Paths returns the paths in order.
func (f Fields) Paths() []string { return slices.Sorted(maps.Keys(f)) }

// leaf returns the last key of a path, in lower case.
func leaf(path string) string { return strings.ToLower(path[strings.LastIndexByte(path, '.')+1:]) }

func containsAny(s string, words ...string) bool {
	s = strings.ToLower(s)
	return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(s, word) })
}

func hasAnySuffix(s string, suffixes ...string) bool {
	return slices.ContainsFunc(suffixes, func(suffix string) bool { return strings.HasSuffix(s, suffix) })
}

func hasDigit(s string) bool { return strings.ContainsAny(s, "0123456789") }

// IsTimestamp reports whether a value starts like an RFC 3339 time.
func IsTimestamp(value string) bool {
	return len(value) >= 19 && value[4] == '-' && value[7] == '-' && value[13] == ':' && value[16] == ':'
}
