package manifest

import (
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/squall/squall/internal/suggest"
)

// Decode fills a struct from a node. An unknown key or a value of the wrong shape
// is an error that names its line, and the nearest known key.
func Decode[T any](file string, node *yaml.Node, into *T) error {
	if _, err := Value(file, node); err != nil { // for the limits
		return err
	}
	if err := checkShape(file, node, reflect.TypeFor[T](), "the document"); err != nil {
		return err
	}
	if err := node.Decode(into); err != nil {
		return Place{file, node.Line}.Errorf("%w", err)
	}
	return nil
}

func checkShape(file string, node *yaml.Node, t reflect.Type, name string) error {
	node = resolved(node)
	place := Place{file, node.Line}
	switch {
	case node.ShortTag() == "!!null", t == reflect.TypeFor[yaml.Node](), t.Kind() == reflect.Interface:
		return nil
	case t.Kind() == reflect.Pointer:
		return checkShape(file, node, t.Elem(), name)
	case t.Kind() == reflect.Struct, t.Kind() == reflect.Map:
		if node.Kind != yaml.MappingNode {
			return place.Errorf("%s must be a mapping of keys to values, but found %s", name, describe(node))
		}
		return checkMapping(file, node, t)
	case t.Kind() == reflect.Slice:
		if node.Kind != yaml.SequenceNode {
			return place.Errorf("%s must be a list, but found %s", name, describe(node))
		}
		for _, item := range node.Content {
			if err := checkShape(file, item, t.Elem(), "each item of "+name); err != nil {
				return err
			}
		}
		return nil
	default:
		return checkScalar(place, node, t, name)
	}
}

func checkMapping(file string, node *yaml.Node, t reflect.Type) error {
	for i := 0; i+1 < len(node.Content); i += 2 {
		key, value := node.Content[i], node.Content[i+1]
		var valueType reflect.Type
		switch {
		case key.ShortTag() == "!!merge" && resolved(value).Kind == yaml.SequenceNode:
			valueType = reflect.SliceOf(t)
		case key.ShortTag() == "!!merge":
			valueType = t
		case t.Kind() == reflect.Map:
			valueType = t.Elem()
		default:
			known := keysOf(t)
			if valueType = known[key.Value]; valueType == nil {
				names := slices.Sorted(maps.Keys(known))
				return Place{file, key.Line}.Errorf("unknown key %q%s; the keys here are %s",
					key.Value, suggest.Nearest(key.Value, names), strings.Join(names, ", "))
			}
		}
		if err := checkShape(file, value, valueType, key.Value); err != nil {
			return err
		}
	}
	return nil
}

func checkScalar(place Place, node *yaml.Node, t reflect.Type, name string) error {
	if node.Kind == yaml.ScalarNode && node.ShortTag() != "!!float" && node.Decode(reflect.New(t).Interface()) == nil ||
		node.Kind == yaml.ScalarNode && t.Kind() == reflect.String {
		return nil
	}
	want := "a whole number"
	switch {
	case t == reflect.TypeFor[time.Duration]():
		if _, err := strconv.ParseFloat(node.Value, 64); err == nil {
			return place.Errorf("%s: %s has no unit; write %[2]ss for seconds, or use ms, m or h", name, node.Value)
		}
		want = "a duration such as 500ms, 30s or 1h"
	case t.Kind() == reflect.String:
		want = "text"
	case t.Kind() == reflect.Bool:
		want = "true or false"
	case t.Kind() == reflect.Uint64:
		want = "a whole number from 0 up"
	}
	return place.Errorf("%s must be %s, but found %s", name, want, describe(node))
}

func keysOf(t reflect.Type) map[string]reflect.Type {
	keys := map[string]reflect.Type{}
	for field := range t.Fields() {
		switch name, options, _ := strings.Cut(field.Tag.Get("yaml"), ","); {
		case options == "inline":
			maps.Copy(keys, keysOf(field.Type))
		case name != "" && name != "-":
			keys[name] = field.Type
		}
	}
	return keys
}

// missingKey points at a likely misspelling of the key, if there is one.
func missingKey(file string, node *yaml.Node, key, fullName string) error {
	if value := Child(node, key); value != nil {
		return Place{file, value.Line}.Errorf("%s must be text, but found %s", fullName, describe(value))
	}
	if node = resolved(node); node.Kind == yaml.MappingNode {
		for i := 0; i < len(node.Content); i += 2 {
			other := node.Content[i]
			if hint := suggest.Nearest(other.Value, []string{key}); hint != "" {
				return Place{file, other.Line}.Errorf("%s is missing: found %q%s", fullName, other.Value, hint)
			}
		}
	}
	return Place{file, node.Line}.Errorf("%s is missing", fullName)
}
