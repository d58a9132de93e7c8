package manifest

import (
	"strconv"

	"go.yaml.in/yaml/v3"
)

func resolved(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

func isNull(node *yaml.Node) bool {
	return node == nil || resolved(node).Kind == yaml.ScalarNode && node.ShortTag() == "!!null"
}

func isMerge(key *yaml.Node) bool {
	return key.Kind == yaml.ScalarNode && key.Value == "<<" && key.ShortTag() == "!!merge"
}

// Child returns the value of a mapping's key, its own or a merged one, or nil. node may be nil.
func Child(node *yaml.Node, key string) *yaml.Node {
	if _, value := pair(node, key); value != nil {
		return resolved(value)
	}
	return nil
}

// Text returns the value of a mapping's key as it is written, or "".
func Text(node *yaml.Node, key string) string {
	if value := Child(node, key); value != nil {
		return value.Value
	}
	return ""
}

func pair(node *yaml.Node, name string) (key, value *yaml.Node) {
	if node == nil || resolved(node).Kind != yaml.MappingNode {
		return nil, nil
	}
	var merged []*yaml.Node
	for pairs := resolved(node).Content; len(pairs) > 1; pairs = pairs[2:] {
		switch key, value := pairs[0], pairs[1]; {
		case isMerge(key) && resolved(value).Kind == yaml.SequenceNode:
			merged = append(merged, resolved(value).Content...)
		case isMerge(key):
			merged = append(merged, value)
		case resolved(key).Value == name:
			return key, value
		}
	}
	for _, other := range merged {
		if key, value := pair(other, name); key != nil {
			return key, value
		}
	}
	return nil, nil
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
