// Package fields reads an object without knowing its type: its leaves by path, and
// its status by the API conventions.
package fields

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

// Of returns the fields under the given top-level keys, or all but
// metadata.managedFields if there are none.
func Of(object trace.Object, keys ...string) Fields {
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

// Leaf returns the last key of a path, in lower case.
func Leaf(path string) string { return strings.ToLower(path[strings.LastIndexByte(path, '.')+1:]) }

// ContainsAny reports whether s, in lower case, holds one of the words.
func ContainsAny(s string, words ...string) bool {
	s = strings.ToLower(s)
	return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(s, word) })
}

// HasAnySuffix reports whether s ends in one of the suffixes.
func HasAnySuffix(s string, suffixes ...string) bool {
	return slices.ContainsFunc(suffixes, func(suffix string) bool { return strings.HasSuffix(s, suffix) })
}

// HasDigit tells ordinals, hashes and UIDs from words.
func HasDigit(s string) bool { return strings.ContainsAny(s, "0123456789") }

// IsTimestamp reports whether a value starts like an RFC 3339 time.
func IsTimestamp(value string) bool {
	return len(value) >= 19 && value[4] == '-' && value[7] == '-' && value[13] == ':' && value[16] == ':'
}
