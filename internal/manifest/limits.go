package manifest

import "go.yaml.in/yaml/v3"

// Limits on input, far above real use. The largest CRDs in the wild are about 2 MiB
// and 30 levels deep.
const (
	MaxBytes = 32 << 20
	maxDepth = 200
	// maxAliased counts the values that aliases expand to in one file.
	maxAliased = 1_000_000
)

// expansion adds up what a file's aliases stand for. Once its documents have passed,
// any walk of them ends soon, even one that follows aliases.
type expansion struct {
	file          string
	values, bytes int
}

// check takes the alias that led to node, if one did.
func (e *expansion) check(node *yaml.Node, depth int, alias *yaml.Node) error {
	place := Place{e.file, node.Line}
	if alias != nil {
		place.Line, e.values, e.bytes = alias.Line, e.values+1, e.bytes+len(node.Value)
	}
	switch {
	case depth > maxDepth:
		return tooDeep(place)
	case e.values > maxAliased:
		return place.Errorf("aliases expand past the limit of a million values")
	case e.bytes > MaxBytes:
		return place.Errorf("aliases expand past the limit of %d MiB", MaxBytes>>20)
	case node.Kind == yaml.AliasNode && alias == nil:
		return e.check(node.Alias, depth, node)
	case node.Kind == yaml.AliasNode:
		return e.check(node.Alias, depth, alias)
	}
	for _, child := range node.Content {
		if err := e.check(child, depth+1, alias); err != nil {
			return err
		}
	}
	return nil
}

func tooDeep(place Place) error {
	return place.Errorf("nested deeper than the limit of %d levels", maxDepth)
}
