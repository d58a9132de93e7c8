package conformance

import (
	"encoding/json"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
)

// A schema is what the real server's OpenAPI says of each type's fields. A field is
// a type's name, a scalar, "enum A B", "list T" or "map T". It is recorded, so that
// the generated requests are the same whatever libraries Squall is built with.
type schema map[string]map[string]string

const schemaPath = "testdata/schema.json"

var recordedSchema = sync.OnceValues(func() (types schema, err error) {
	data, err := os.ReadFile(schemaPath)
	if err != nil {
		return nil, err
	}
	return types, json.Unmarshal(data, &types)
})

func (types schema) String() string {
	var lines []string
	for _, name := range slices.Sorted(maps.Keys(types)) {
		lines = append(lines, toJSON(name)+":"+toJSON(types[name]))
	}
	return "{" + strings.Join(lines, ",\n") + "}\n"
}

// liveSchema reads the types that the specimens reach.
func (s *session) liveSchema() schema {
	all, reached := schema{}, schema{}
	for _, specimen := range specimens {
		version := collections()[specimen.resource].apiVersion
		if _, known := all[specimen.root()]; !known {
			document := s.peek("/openapi/v3/" + strings.Replace("apis/"+version, "apis/v1", "api/v1", 1))
			for name, described := range document.value("components.schemas").(map[string]any) {
				fields := map[string]string{}
				properties, _ := lookup(described, "properties").(map[string]any)
				for field, property := range properties {
					fields[field] = typeOf(property)
				}
				all[shortName(name)] = fields
			}
		}
		all.walk(specimen.root(), specimen.object(s), nil, func(kind string, _ map[string]any, _ []any) bool {
			reached[kind] = all[kind]
			return true
		})
	}
	return reached
}

// shortName leaves the version and the name, as in v1.Pod.
func shortName(name string) string {
	parts := strings.Split(name, ".")
	return strings.Join(parts[len(parts)-2:], ".")
}

func typeOf(property any) string {
	if wrapped := lookup(property, "allOf.0"); wrapped != nil {
		property = wrapped
	}
	if name, ok := lookup(property, "$ref").(string); ok {
		return shortName(name)
	}
	if values, ok := lookup(property, "enum").([]any); ok {
		kind := "enum"
		for _, value := range values {
			kind += " " + value.(string)
		}
		return kind
	}
	switch kind, _ := lookup(property, "type").(string); kind {
	case "array":
		return "list " + typeOf(lookup(property, "items"))
	case "object":
		return "map " + typeOf(lookup(property, "additionalProperties"))
	default:
		return kind
	}
}

// walk visits each struct in a value, with its path, until visit declines to go further in.
func (types schema) walk(kind string, value any, path []any, visit func(kind string, object map[string]any, path []any) bool) {
	switch value := value.(type) {
	case []any:
		for i, item := range value {
			types.walk(strings.TrimPrefix(kind, "list "), item, append(slices.Clone(path), i), visit)
		}
	case map[string]any:
		if len(types[kind]) == 0 || !visit(kind, value, path) {
			return
		}
		for _, field := range slices.Sorted(maps.Keys(value)) {
			types.walk(types[kind][field], value[field], append(slices.Clone(path), field), visit)
		}
	}
}

// probes are the values to try in a field, of which current is the present one.
// The first, nil, removes it.
func probes(kind string, current any) []any {
	values := scalarProbes(kind)
	switch form, item, _ := strings.Cut(kind, " "); form {
	case "list":
		values = []any{[]any{}}
		for _, value := range scalarProbes(item) {
			values = append(values, []any{value})
		}
		if items, _ := current.([]any); len(items) > 0 {
			values = append(values, []any{items[0], items[0]})
		}
	case "map":
		values = []any{map[string]any{"Bad key!": "1"}, map[string]any{"cpu": "-1"}, map[string]any{"example.com/key": "0.5"}, map[string]any{"key": "1"}}
	}
	if current != nil {
		return append([]any{nil}, values...)
	}
	return values
}

func scalarProbes(kind string) []any {
	switch form, choices, _ := strings.Cut(kind, " "); form {
	case "string":
		return []any{"", "good", "Bad value!", "/a/../b", "127.0.0.1"}
	case "enum":
		values := []any{"", "Odd"}
		if all := strings.Fields(choices); len(all) > 10 {
			choices = all[0]
		}
		for choice := range strings.FieldsSeq(choices) {
			values = append(values, choice)
		}
		return values
	case "integer":
		return []any{-1, 0, 2, 200_000}
	case "boolean":
		return []any{false, true}
	case "intstr.IntOrString":
		return []any{-1, 0, 2, 200_000, "", "good", "50%", "150%"}
	case "resource.Quantity":
		return []any{"-1", "0", "3Mi"}
	case "v1.Time":
		return []any{"2020-01-01T00:00:00Z", "2020-06-01T00:00:00Z"}
	default:
		return []any{map[string]any{}}
	}
}

// replaced copies as much of a value as it takes to change what is at path.
func replaced(value any, path []any, with any) any {
	if len(path) == 0 {
		return with
	}
	if list, ok := value.([]any); ok {
		list, i := slices.Clone(list), path[0].(int)
		list[i] = replaced(list[i], path[1:], with)
		return list
	}
	object, key := maps.Clone(value.(map[string]any)), path[0].(string)
	if object[key] = replaced(object[key], path[1:], with); object[key] == nil {
		delete(object, key)
	}
	return object
}
