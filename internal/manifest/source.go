package manifest

import (
	"path/filepath"
	"reflect"
	"slices"
	"strings"
)

// Source is the text of a file, or what a kustomization or a chart renders to.
// Sources are comparable, so what is parsed from one can be kept.
type Source struct {
	Name, Text string
	// inputs are the files that Text was rendered from, a line each.
	inputs string
}

// Sources returns the text of a file, or of each file in a folder. A folder with a
// kustomization, at any depth, is rendered and counts as one.
func Sources(path string) ([]Source, error) {
	paths, err := find(path, sourceFiles)
	if err != nil {
		return nil, err
	}
	sources := make([]Source, len(paths))
	for i, path := range paths {
		if isKustomization(path) {
			sources[i], err = kustomize(filepath.Dir(path))
		} else {
			var data []byte
			data, err = ReadFile(path)
			sources[i] = Source{Name: path, Text: string(data)}
		}
		if err != nil {
			return nil, err
		}
	}
	return sources, nil
}

// sourceFiles keeps each outermost kustomization, and the manifests that are under none.
func sourceFiles(files []string) []string {
	kustomizations := slices.DeleteFunc(slices.Clone(files), func(file string) bool { return !isKustomization(file) })
	return slices.DeleteFunc(files, func(file string) bool {
		return !isManifest(file) && !isKustomization(file) || slices.ContainsFunc(kustomizations, func(other string) bool {
			below, err := filepath.Rel(filepath.Dir(other), file)
			return other != file && err == nil && filepath.IsLocal(below) && (!isKustomization(file) || below != filepath.Base(file))
		})
	})
}

// Documents returns the objects in the source. One that rendering left as it was
// has the place where it was written.
func (s Source) Documents() ([]Document, error) {
	documents, err := Parse(s.Name, []byte(s.Text))
	if err != nil {
		return nil, err
	}
	for file := range strings.Lines(s.inputs) {
		file = strings.TrimSuffix(file, "\n")
		// An input may be a patch or a script, and then holds no object to match.
		data, _ := ReadFile(file)
		written, _ := Parse(file, data)
		for _, original := range written {
			if i := slices.IndexFunc(documents, func(d Document) bool { return reflect.DeepEqual(d.Object, original.Object) }); i >= 0 {
				documents[i] = original
			}
		}
	}
	return documents, nil
}
