// Package manifest reads YAML and JSON as people save it, and keeps line numbers
// so that every error can name its place.
package manifest

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// Limits on input, far above real use. The largest CRDs in the wild are about 2 MiB
// and 30 levels deep.
const (
	MaxBytes = 32 << 20
	maxDepth = 200
	// maxAliased counts the values that aliases expand to in one document.
	maxAliased = 100_000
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
}

// Read returns the objects in a file, or in a folder's files. It is an error if there are none.
func Read(path string) ([]Document, error) {
	files, err := Files(path)
	if err != nil {
		return nil, err
	}
	var all []Document
	for _, file := range files {
		data, err := ReadFile(file)
		if err != nil {
			return nil, err
		}
		documents, err := Parse(file, data)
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

// Files returns path itself or, for a folder, the YAML and JSON files in it and
// below, sorted. Hidden files and kustomize's own are left out.
func Files(path string) ([]string, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, fmt.Errorf("%w%s", plain(path, err), furtherUp(path))
	}
	if !info.IsDir() {
		return []string{path}, nil
	}
	var files []string
	err = fs.WalkDir(os.DirFS(path), ".", func(name string, entry fs.DirEntry, err error) error {
		base := strings.ToLower(filepath.Base(name))
		switch {
		case err != nil:
			return plain(filepath.Join(path, name), err)
		case name == ".":
		case strings.HasPrefix(base, ".") && entry.IsDir():
			return fs.SkipDir
		case strings.HasPrefix(base, "."), strings.HasPrefix(base, "kustomiz"), entry.IsDir():
		case slices.Contains([]string{".yaml", ".yml", ".json"}, filepath.Ext(base)):
			files = append(files, filepath.Join(path, name))
		}
		return nil
	})
	return files, err
}

// furtherUp suggests the same path from a folder above, as a test runs in its package's folder.
func furtherUp(path string) string {
	for i := 0; i < 4 && !filepath.IsAbs(path); i++ {
		path = filepath.Join("..", path)
		if _, err := os.Stat(path); err == nil {
			return fmt.Sprintf(" (did you mean %q?)", filepath.ToSlash(path))
		}
	}
	return ""
}

// ReadFile stops reading just past [MaxBytes], which parsing then refuses.
func ReadFile(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, plain(path, err)
	}
	defer func() { _ = file.Close() }()
	data, err := io.ReadAll(io.LimitReader(file, MaxBytes+1))
	if err != nil {
		return nil, plain(path, err)
	}
	return data, nil
}

// plain drops the name of the system call from a file's error.
func plain(path string, err error) error {
	if pathError, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathError.Err
	}
	return fmt.Errorf("%s: %w", path, err)
}

// Parse returns the objects in one file's content. Lists are flattened.
func Parse(file string, data []byte) ([]Document, error) {
	nodes, err := Nodes(file, data)
	if err != nil {
		return nil, err
	}
	return Objects(file, nodes)
}

// Objects turns parsed nodes into objects.
func Objects(file string, nodes []*yaml.Node) ([]Document, error) {
	var documents []Document
	for _, node := range nodes {
		value, err := Value(file, node)
		if err != nil {
			return nil, err
		}
		if documents, err = appendObjects(documents, file, node, value); err != nil {
			return nil, err
		}
	}
	return documents, nil
}

func appendObjects(documents []Document, file string, node *yaml.Node, value any) ([]Document, error) {
	place := Place{file, node.Line}
	content, isMap := value.(map[string]any)
	object := &unstructured.Unstructured{Object: content}
	items, isList := value.([]any)
	if isMap && strings.HasSuffix(object.GetKind(), "List") && Child(node, "items") != nil {
		items, _ = content["items"].([]any)
		isList, node = true, Child(node, "items")
	}
	switch {
	case isList:
		var err error
		for i := 0; i < len(items) && err == nil; i++ {
			documents, err = appendObjects(documents, file, resolved(node).Content[i], items[i])
		}
		return documents, err
	case !isMap:
		return nil, place.Errorf("want a Kubernetes object, with apiVersion and kind, but found %s", describe(node))
	}
	if err := checkHeader(file, node, object); err != nil {
		return nil, err
	}
	return append(documents, Document{place, object}), nil
}

func checkHeader(file string, node *yaml.Node, object *unstructured.Unstructured) error {
	switch {
	case object.GetAPIVersion() == "":
		return missingKey(file, node, "apiVersion", "apiVersion")
	case object.GetKind() == "":
		return missingKey(file, node, "kind", "kind")
	case object.GetName() != "" || object.GetGenerateName() != "":
		return nil
	case Child(node, "metadata") == nil:
		return missingKey(file, node, "metadata", "metadata")
	default:
		return missingKey(file, Child(node, "metadata"), "name", "metadata.name")
	}
}
