package manifest

import (
	"cmp"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/squall/squall/internal/text/suggest"
)

// Decode fills a struct from a node. An unknown key or a value of the wrong shape
// is an error that names its line, and the nearest known key.
func Decode[T any](file string, node *yaml.Node, into *T) error {
	if _, err := Value(file, node); err != nil { // for repeated keys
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
	case isNull(node), t == reflect.TypeFor[yaml.Node](), t.Kind() == reflect.Interface:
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
			if isNull(item) { // decoding would drop it
				return Place{file, item.Line}.Errorf("an empty item in %s", name)
			}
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
		key, value := resolved(node.Content[i]), node.Content[i+1]
		var valueType reflect.Type
		switch {
		case isMerge(node.Content[i]) && resolved(value).Kind == yaml.SequenceNode:
			valueType = reflect.SliceOf(t)
		case isMerge(node.Content[i]):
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

var (
	digits       = regexp.MustCompile(`^\d+$`)
	durationForm = regexp.MustCompile(`^-?([\d.]*\d(ns|us|µs|ms|s|m|h))+$`)
)

func checkScalar(place Place, node *yaml.Node, t reflect.Type, name string) error {
	isDuration := t == reflect.TypeFor[time.Duration]()
	isNumber := !isDuration && t.Kind() != reflect.String && t.Kind() != reflect.Bool
	if isNumber && digits.MatchString(node.Value) && len(node.Value) > 1 && node.Value[0] == '0' {
		return place.Errorf("%s: %s starts with 0, which YAML takes for octal: remove the zeros", name, node.Value)
	}
	fits := func(node *yaml.Node) bool {
		return node.Kind == yaml.ScalarNode && (t.Kind() == reflect.String || node.ShortTag() != "!!float") && node.Decode(reflect.New(t).Interface()) == nil
	}
	if fits(node) {
		return nil
	}
	want := "a whole number"
	switch unquoted := (&yaml.Node{Kind: node.Kind, Value: node.Value}); {
	case isDuration && durationForm.MatchString(node.Value):
		return place.Errorf("%s: %s is too long a time", name, describe(node))
	case isDuration:
		if _, err := strconv.ParseFloat(node.Value, 64); err == nil {
			return place.Errorf("%s: %s has no unit; write %[2]ss for seconds, or use ms, m or h", name, node.Value)
		}
		want = "a duration such as 500ms, 30s or 1h"
	case fits(unquoted) && !isNull(unquoted):
		return place.Errorf("%s: %s is text; write it without the quotes", name, describe(node))
	case isNumber && digits.MatchString(node.Value):
		return place.Errorf("%s: %s is too large a number", name, describe(node))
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
		return cmp.Or(checkText(file, value, fullName), Place{file, value.Line}.Errorf("%s is empty", fullName))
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

// checkText passes a node that is absent or null.
func checkText(file string, node *yaml.Node, name string) error {
	if isNull(node) {
		return nil
	}
	value, err := Value(file, node)
	if _, isText := value.(string); isText || err != nil {
		return err
	}
	advice := ""
	if resolved(node).Kind == yaml.ScalarNode {
		advice = ": put it in quotes"
	}
	return Place{file, node.Line}.Errorf("%s must be text, but found %s%s", name, describe(node), advice)
}
