package manifest

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"
	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/kyaml/filesys"
)

func isKustomization(file string) bool {
	return slices.Contains(konfig.RecognizedKustomizationFileNames(), filepath.Base(file))
}

// renderings are kept by folder, since every run loads its manifests. The lock also
// guards the library's globals.
var renderings = struct {
	sync.Mutex
	of map[string]*rendering
}{of: map[string]*rendering{}}

// rendering is the disk as kustomize sees it, and the result.
type rendering struct {
	filesys.FileSystem
	read    map[string][]byte
	refusal error
	text    string
}

func kustomize(folder string) (Source, error) {
	renderings.Lock()
	defer renderings.Unlock()
	absolute, err := realPath(folder) // as the library will name its files
	if err != nil {
		return Source{}, plain(folder, err)
	}
	r := renderings.of[absolute]
	if r == nil || r.stale() {
		if r, err = render(absolute); err != nil {
			return Source{}, fmt.Errorf("%s: cannot render the kustomization: %w", folder, err)
		}
		renderings.of[absolute] = r
	}
	source := Source{Name: folder + " (as kustomize renders it)", Text: r.text}
	for _, file := range slices.Sorted(maps.Keys(r.read)) {
		if relative, err := filepath.Rel(absolute, file); err == nil {
			source.inputs += filepath.Join(folder, relative) + "\n"
		}
	}
	return source, nil
}

func render(folder string) (*rendering, error) {
	r := &rendering{FileSystem: filesys.MakeFsOnDisk(), read: map[string][]byte{}}
	resources, err := krusty.MakeKustomizer(krusty.MakeDefaultOptions()).Run(r, folder)
	if err != nil {
		return nil, cmp.Or(r.refusal, err)
	}
	text, err := resources.AsYaml()
	r.text = string(text)
	return r, err
}

func (r *rendering) stale() bool {
	for file, was := range r.read {
		if is, err := os.ReadFile(file); err != nil || !bytes.Equal(is, was) {
			return true
		}
	}
	return false
}

// ReadFile withholds a kustomization that would have the library fetch something.
func (r *rendering) ReadFile(file string) ([]byte, error) {
	data, err := r.FileSystem.ReadFile(file)
	if err != nil {
		return nil, err
	}
	var root yaml.Node
	if isKustomization(file) && yaml.Unmarshal(data, &root) == nil { // the library reports bad YAML
		if err := checkLocal(file, "", &root); err != nil {
			r.refusal = err
			return nil, err
		}
	}
	r.read[file] = data
	return data, nil
}

var (
	// Each entry under baseKeys may be a repository, and one under fileKeys a URL.
	baseKeys = []string{"resources", "bases", "components", "generators", "transformers", "validators"}
	fileKeys = []string{"path", "files", "envs", "env", "crds", "configurations", "patchesStrategicMerge"}
)

func checkLocal(file, key string, node *yaml.Node) error {
	node = resolved(node)
	if text := node.Value; node.Kind == yaml.ScalarNode && !isNull(node) && !strings.Contains(text, "\n") {
		_, err := os.Stat(filepath.Join(filepath.Dir(file), text))
		if slices.Contains(baseKeys, key) && err != nil || slices.Contains(fileKeys, key) && strings.Contains(text, "://") {
			return Place{file, node.Line}.Errorf("%q is no file or folder here, and nothing is fetched", text)
		}
	}
	for i, child := range node.Content {
		if node.Kind == yaml.MappingNode && i%2 == 0 {
			key = child.Value
		} else if err := checkLocal(file, key, child); err != nil {
			return err
		}
	}
	return nil
}
