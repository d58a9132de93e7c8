package manifest

import (
	"math"
	"strconv"

	"go.yaml.in/yaml/v3"
)

// kubectl reads YAML 1.1, in which these unquoted words are booleans too.
var oldBooleans = map[string]bool{
	"y": true, "Y": true, "yes": true, "Yes": true, "YES": true, "on": true, "On": true, "ON": true,
	"n": false, "N": false, "no": false, "No": false, "NO": false, "off": false, "Off": false, "OFF": false,
}

// Value converts a node to the types that unstructured objects hold, as kubectl
// would read it. It enforces the limits on depth and aliases.
func Value(file string, node *yaml.Node) (any, error) {
	return (&converter{file: file}).value(node, 0, false)
}

type converter struct {
	file    string
	aliased int
}

func (c *converter) value(node *yaml.Node, depth int, inAlias bool) (any, error) {
	place := Place{c.file, node.Line}
	if inAlias {
		c.aliased++
	}
	switch {
	case depth > maxDepth:
		return nil, place.Errorf("nested deeper than the limit of %d levels", maxDepth)
	case c.aliased > maxAliased:
		return nil, place.Errorf("aliases expand past the limit of %d values", maxAliased)
	case node.Kind == yaml.AliasNode:
		return c.value(node.Alias, depth+1, true)
	case node.Kind == yaml.MappingNode:
		return c.mapping(node, depth, inAlias)
	case node.Kind == yaml.SequenceNode:
		items := make([]any, len(node.Content))
		for i, item := range node.Content {
			var err error
			if items[i], err = c.value(item, depth+1, inAlias); err != nil {
				return nil, err
			}
		}
		return items, nil
	default:
		return scalar(place, node)
	}
}

func (c *converter) mapping(node *yaml.Node, depth int, inAlias bool) (map[string]any, error) {
	content := make(map[string]any, len(node.Content)/2)
	var merges []any
	for i := 0; i+1 < len(node.Content); i += 2 {
		key := resolved(node.Content[i])
		place := Place{c.file, key.Line}
		value, err := c.value(node.Content[i+1], depth+1, inAlias)
		if err != nil {
			return nil, err
		}
		list, isList := value.([]any)
		switch _, repeated := content[key.Value]; {
		case key.Kind != yaml.ScalarNode:
			return nil, place.Errorf("a key must be text, but found %s; if this is a template, render it first", describe(key))
		case key.ShortTag() == "!!merge" && isList:
			merges = append(merges, list...)
		case key.ShortTag() == "!!merge":
			merges = append(merges, value)
		case repeated:
			return nil, place.Errorf("the key %q is repeated; is a --- missing between two objects?", key.Value)
		default:
			content[key.Value] = value
		}
	}
	for _, merge := range merges {
		inherited, ok := merge.(map[string]any)
		if !ok {
			return nil, Place{c.file, node.Line}.Errorf("<< can merge only mappings")
		}
		for key, value := range inherited {
			if _, overridden := content[key]; !overridden {
				content[key] = value
			}
		}
	}
	return content, nil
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

func resolved(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

// Child returns the value of a mapping's key, or nil. node may be nil.
func Child(node *yaml.Node, key string) *yaml.Node {
	if node == nil || resolved(node).Kind != yaml.MappingNode {
		return nil
	}
	pairs := resolved(node).Content
	for i := 0; i+1 < len(pairs); i += 2 {
		if pairs[i].Value == key {
			return resolved(pairs[i+1])
		}
	}
	return nil
}

func describe(node *yaml.Node) string {
	const longest = 40
	switch node = resolved(node); {
	case node.Kind == yaml.MappingNode:
		return "a mapping"
	case node.Kind == yaml.SequenceNode:
		return "a list"
	case len(node.Value) > longest:
		return strconv.Quote(node.Value[:longest] + "...")
	default:
		return strconv.Quote(node.Value)
	}
}
