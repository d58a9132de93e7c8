// Package manifest reads YAML and JSON as people save it, and keeps line numbers
// so that every error can name its place.
package manifest

import (
	"fmt"
	"strings"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// Place is a line of a file.
type Place struct {
	File string
	Line int
}

// Errorf returns an error that starts with the place.
func (p Place) Errorf(format string, args ...any) error {
	if p.Line == 0 {
		return fmt.Errorf("%s: %w", p.File, fmt.Errorf(format, args...))
	}
	return fmt.Errorf("%s:%d: %w", p.File, p.Line, fmt.Errorf(format, args...))
}

// Document is one Kubernetes object and where it was read.
type Document struct {
	Place
	Object *unstructured.Unstructured
	node   *yaml.Node
}

// ConfiguresWebhooks reports whether the object is a mutating or validating webhook configuration.
func (d Document) ConfiguresWebhooks() bool {
	return strings.HasSuffix(d.Object.GetKind(), "WebhookConfiguration")
}

// Read returns the objects in a path's [Sources]. It is an error if there are none.
func Read(path string) ([]Document, error) {
	sources, err := Sources(path)
	if err != nil {
		return nil, err
	}
	var all []Document
	for _, source := range sources {
		documents, err := source.Documents()
		if err != nil {
			return nil, err
		}
		all = append(all, documents...)
	}
	if len(all) == 0 {
		return nil, fmt.Errorf("%s: holds no Kubernetes objects", path)
	}
	return all, nil
}

// Parse returns the objects in one file's content. Lists are flattened.
func Parse(file string, data []byte) ([]Document, error) {
	nodes, err := Nodes(file, data)
	if err != nil {
		return nil, err
	}
	return Objects(file, nodes)
}

// Objects turns what [Nodes] gave, or parts of it, into objects.
func Objects(file string, nodes []*yaml.Node) ([]Document, error) {
	nodes, err := flatten(file, nodes)
	if err != nil {
		return nil, err
	}
	var documents []Document
	for _, node := range nodes {
		value, err := Value(file, node)
		if err != nil {
			return nil, err
		}
		content, isMap := value.(map[string]any)
		d := Document{Place{file, node.Line}, &unstructured.Unstructured{Object: content}, node}
		if !isMap {
			return nil, d.Errorf("want a Kubernetes object, with apiVersion and kind, but found %s", describe(node))
		}
		if err := d.checkHeader(); err != nil {
			return nil, err
		}
		documents = append(documents, d)
	}
	return documents, nil
}

// flatten puts the items of each list in its place, and leaves out what is empty.
func flatten(file string, nodes []*yaml.Node) ([]*yaml.Node, error) {
	var flat []*yaml.Node
	for _, node := range nodes {
		list, kind, items := resolved(node), Text(node, "kind"), Child(node, "items")
		switch {
		case kind == "List" && items == nil:
			return nil, missingKey(file, node, "items", "items")
		case strings.HasSuffix(kind, "List") && items != nil:
			if err := checkKeysDiffer(file, list); err != nil {
				return nil, err
			}
			if list = items; items.Kind != yaml.SequenceNode && !isNull(items) {
				return nil, Place{file, items.Line}.Errorf("items must be a list, but found %s", describe(items))
			}
		}
		if list.Kind == yaml.SequenceNode {
			inner, err := flatten(file, list.Content)
			if err != nil {
				return nil, err
			}
			flat = append(flat, inner...)
		} else if !isNull(list) {
			flat = append(flat, node)
		}
	}
	return flat, nil
}

// checkKeysDiffer is for a list's own keys, of which [Value] sees none.
func checkKeysDiffer(file string, mapping *yaml.Node) error {
	seen := map[string]bool{}
	for i := 0; i < len(mapping.Content); i += 2 {
		key := mapping.Content[i]
		if seen[key.Value] {
			return repeatedKey(Place{file, key.Line}, key.Value)
		}
		seen[key.Value] = true
	}
	return nil
}

func (d Document) checkHeader() error {
	version, metadata := d.Object.GetAPIVersion(), Child(d.node, "metadata")
	switch {
	case version == "":
		return missingKey(d.File, d.node, "apiVersion", "apiVersion")
	case strings.HasPrefix(version, "kustomize.config.k8s.io/"):
		return d.Errorf("a kustomization, which is rendered only as the kustomization.yaml of a folder")
	case strings.HasPrefix(version, "squall/"):
		return d.Errorf("a scenario, where only manifests are wanted")
	case d.Object.GetKind() == "":
		return missingKey(d.File, d.node, "kind", "kind")
	case metadata == nil:
		return missingKey(d.File, d.node, "metadata", "metadata")
	case d.Object.GetName() == "" && (d.Object.GetGenerateName() == "" || !isNull(Child(metadata, "name"))):
		return missingKey(d.File, metadata, "name", "metadata.name")
	}
	// An unstructured object gives a namespace or labels of another type as none at all.
	if err := checkText(d.File, Child(metadata, "namespace"), "metadata.namespace"); err != nil {
		return err
	}
	for _, key := range []string{"labels", "annotations"} {
		pairs := Child(metadata, key)
		for i := 0; pairs != nil && pairs.Kind == yaml.MappingNode && i+1 < len(pairs.Content); i += 2 {
			if name := pairs.Content[i]; !isMerge(name) {
				if err := checkText(d.File, pairs.Content[i+1], "metadata."+key+"."+name.Value); err != nil {
					return err
				}
			}
		}
	}
	return nil
}
