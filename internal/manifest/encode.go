package manifest

import (
	"bytes"
	"errors"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Encode returns a struct or a map as YAML that reads back the same. The values of the keys in
// oneLine each stay on one line.
func Encode[T any](value T, oneLine ...string) ([]byte, error) {
	// The library writes some texts, such as one that starts with a tab, as blocks that it
	// cannot read. In flow style it writes none, so the layout is chosen afterwards.
	var wrapper yaml.Node
	err := wrapper.Encode(struct {
		Value T `yaml:"value,flow"`
	}{value})
	if err != nil {
		return nil, err
	}
	root := wrapper.Content[1]
	layOut(root)
	for i := 0; i+1 < len(root.Content); i += 2 {
		if slices.Contains(oneLine, root.Content[i].Value) {
			root.Content[i+1].Style = yaml.FlowStyle
		}
	}
	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	if err := errors.Join(encoder.Encode(root), encoder.Close()); err != nil {
		return nil, err
	}
	return out.Bytes(), nil
}

func layOut(node *yaml.Node) {
	switch text := node.Value; {
	case node.Tag == "!!merge", strings.ContainsAny(text, "\u0085\u2028\u2029"), oddSpace.MatchString(text):
		node.Tag, node.Style = "!!str", yaml.DoubleQuotedStyle
	case node.Tag == "!!str" && strings.Contains(text, "\n") && strings.TrimLeft(text, " \t\n") == text:
		node.Style = yaml.LiteralStyle
	default:
		node.Style &^= yaml.FlowStyle | yaml.SingleQuotedStyle
	}
	for _, child := range node.Content {
		layOut(child)
	}
}
