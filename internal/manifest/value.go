package manifest

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// kubectl reads YAML 1.1, in which these unquoted words are booleans too.
var oldBooleans = map[string]bool{
	"y": true, "Y": true, "yes": true, "Yes": true, "YES": true, "on": true, "On": true, "ON": true,
	"n": false, "N": false, "no": false, "No": false, "NO": false, "off": false, "Off": false, "OFF": false,
}

// Value converts a node from [Nodes] to the types that unstructured objects hold, as
// kubectl would read it.
func Value(file string, node *yaml.Node) (any, error) {
	switch node = resolved(node); node.Kind {
	case yaml.MappingNode:
		return mapping(file, node)
	case yaml.SequenceNode:
		items := make([]any, len(node.Content))
		for i, item := range node.Content {
			var err error
			if items[i], err = Value(file, item); err != nil {
				return nil, err
			}
		}
		return items, nil
	default:
		return scalar(Place{file, node.Line}, node)
	}
}

func mapping(file string, node *yaml.Node) (map[string]any, error) {
	content := make(map[string]any, len(node.Content)/2)
	var merges []any
	for i := 0; i+1 < len(node.Content); i += 2 {
		place := Place{file, node.Content[i].Line}
		key, err := keyText(place, resolved(node.Content[i]))
		if err != nil {
			return nil, err
		}
		value, err := Value(file, node.Content[i+1])
		if err != nil {
			return nil, err
		}
		list, isList := value.([]any)
		switch _, repeated := content[key]; {
		case isMerge(node.Content[i]) && isList:
			merges = append(merges, list...)
		case isMerge(node.Content[i]):
			merges = append(merges, value)
		case repeated:
			return nil, repeatedKey(place, key)
		default:
			content[key] = value
		}
	}
	for _, merge := range merges {
		inherited, ok := merge.(map[string]any)
		if !ok {
			return nil, Place{file, node.Line}.Errorf("<< can merge only mappings")
		}
		for key, value := range inherited {
			if _, overridden := content[key]; !overridden {
				content[key] = value
			}
		}
	}
	return content, nil
}

// keyText is as in kubectl, to which the unquoted key on is "true" and 0x10 is "16".
func keyText(place Place, key *yaml.Node) (string, error) {
	if key.Kind != yaml.ScalarNode {
		return "", place.Errorf("a key must be text, but found %s; if this is a template, render it first", describe(key))
	}
	value, err := scalar(place, key)
	if text, isText := value.(string); isText || err != nil {
		return text, err
	} else if value == nil {
		return "", place.Errorf("a key cannot be null or empty: put it in quotes")
	}
	return fmt.Sprint(value), nil
}

func repeatedKey(place Place, key string) error {
	return place.Errorf("the key %q is repeated; is a --- missing between two objects?", key)
}

func scalar(place Place, node *yaml.Node) (any, error) {
	switch node.ShortTag() {
	case "!!null":
		return nil, nil
	case "!!bool":
		truth, err := strconv.ParseBool(node.Value)
		if err != nil {
			return nil, place.Errorf("%q is not true or false", node.Value)
		}
		return truth, nil
	case "!!int", "!!float":
		return number(place, node)
	case "!!binary":
		var text string
		if node.Decode(&text) != nil {
			return nil, place.Errorf("a !!binary value must be in base64")
		}
		return strings.ToValidUTF8(text, "\ufffd"), nil
	}
	if truth, ok := oldBooleans[node.Value]; ok && node.Style == 0 {
		return truth, nil
	}
	return node.Value, nil
}

func number(place Place, node *yaml.Node) (any, error) {
	var whole int64
	if node.ShortTag() == "!!int" && node.Decode(&whole) == nil {
		return whole, nil
	}
	var real float64
	if err := node.Decode(&real); err != nil || math.IsInf(real, 0) || math.IsNaN(real) {
		return nil, place.Errorf("%q is not a number that JSON can hold", node.Value)
	}
	if real == math.Trunc(real) && math.Abs(real) < 1<<53 {
		return int64(real), nil
	}
	return real, nil
}
