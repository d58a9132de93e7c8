package manifest

import (
	"regexp"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// blamedField finds the first field in the API server's ways of refusing an object.
var blamedField = regexp.MustCompile(`unknown field "([^"]+)"| is invalid: \[?([^\s:]+):|Go struct field \w*\.(\S+)|has no (kind) `)

// Part returns a document with no object, to place the refusal of a part of one, such as a patch.
func Part(file string, node *yaml.Node) Document {
	return Document{Place: Place{file, node.Line}, node: node}
}

// Refused places an API server's refusal of the object at the line of the field that
// it names or, if the object lacks that, of the nearest one around it.
func (d Document) Refused(err error) error {
	place := d.Place
	if found := blamedField.FindStringSubmatch(err.Error()); found != nil && d.node != nil {
		path := strings.NewReplacer("[", ".", "]", "").Replace(strings.Join(found[1:], ""))
		place.Line = lineOfField(d.node, strings.Split(path, "."), d.Line)
	}
	return place.Errorf("%w", err)
}

func lineOfField(node *yaml.Node, path []string, line int) int {
	node = resolved(node)
	for length := 1; length <= len(path); length++ { // a key may have dots of its own
		name := strings.Join(path[:length], ".")
		if key, value := pair(node, name); key != nil {
			return lineOfField(value, path[length:], key.Line)
		}
		if i, err := strconv.Atoi(name); err == nil && node.Kind == yaml.SequenceNode && i >= 0 && i < len(node.Content) {
			return lineOfField(node.Content[i], path[length:], node.Content[i].Line)
		}
	}
	// A decoder's path has no indexes, so it leads on only where there is no choice.
	if len(path) > 0 && node.Kind == yaml.SequenceNode && len(node.Content) == 1 {
		return lineOfField(node.Content[0], path, line)
	}
	return line
}
