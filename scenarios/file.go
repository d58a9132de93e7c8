package scenarios

import (
	"bytes"
	"errors"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/squall/squall/internal/manifest"
)

const (
	apiVersion = "squall/v1"
	kind       = "Scenario"
)

// ErrNotScenario is wrapped by the error for a file that is well formed but holds
// something else, such as plain manifests.
var ErrNotScenario = errors.New("not a scenario: it needs apiVersion: " + apiVersion + " and kind: " + kind)

// document is a scenario in a file.
type document struct {
	APIVersion string `yaml:"apiVersion"`
	Kind       string `yaml:"kind"`
	Scenario   `yaml:",inline"`
	Manifests  []yaml.Node `yaml:"manifests,omitempty"`
}

// Load reads a scenario file, in YAML or JSON.
func Load(path string) (Scenario, error) {
	data, err := manifest.ReadFile(path)
	if err != nil {
		return Scenario{}, err
	}
	return Parse(path, data)
}

// Parse reads a scenario from a file's content. Other documents in it are taken as
// manifests. With no steps key, each manifest is applied in turn. Errors start
// with file and a line.
func Parse(file string, data []byte) (Scenario, error) {
	nodes, err := manifest.Nodes(file, data)
	if err != nil {
		return Scenario{}, err
	}
	at := slices.IndexFunc(nodes, meantAsScenario)
	if at < 0 {
		return Scenario{}, manifest.Place{File: file}.Errorf("%w", ErrNotScenario)
	}
	root, others := nodes[at], slices.Delete(slices.Clone(nodes), at, at+1)
	if second := slices.IndexFunc(others, meantAsScenario); second >= 0 {
		return Scenario{}, manifest.Place{File: file, Line: others[second].Line}.Errorf("a second scenario: a file holds one")
	}
	s, err := decode(file, root, others)
	if err != nil {
		return Scenario{}, err
	}
	if problem, ok := errors.AsType[*itemError](s.Validate()); ok {
		return Scenario{}, s.placeOf(problem, file, root).Errorf("%w", problem.err)
	}
	return s, nil
}

// meantAsScenario lets one of the two header keys be wrong, so that the error can say so.
func meantAsScenario(node *yaml.Node) bool {
	version := text(manifest.Child(node, "apiVersion"))
	return strings.HasPrefix(version, "squall/") || text(manifest.Child(node, "kind")) == kind && !strings.Contains(version, ".")
}

func text(node *yaml.Node) string {
	if node == nil {
		return ""
	}
	return node.Value
}

func decode(file string, root *yaml.Node, others []*yaml.Node) (Scenario, error) {
	// The version comes first: a newer one may have keys that this release lacks.
	if version := manifest.Child(root, "apiVersion"); version != nil && version.Value != apiVersion {
		return Scenario{}, manifest.Place{File: file, Line: version.Line}.Errorf("apiVersion is %q, but this release reads %s", version.Value, apiVersion)
	}
	var d document
	if err := manifest.Decode(file, root, &d); err != nil {
		return Scenario{}, err
	}
	if d.APIVersion != apiVersion || d.Kind != kind {
		return Scenario{}, manifest.Place{File: file, Line: root.Line}.Errorf("a scenario starts with apiVersion: %s and kind: %s", apiVersion, kind)
	}
	var nodes []*yaml.Node
	for i := range d.Manifests {
		nodes = append(nodes, &d.Manifests[i])
	}
	documents, err := manifest.Objects(file, append(nodes, others...))
	if err != nil {
		return Scenario{}, err
	}
	s := d.Scenario
	s.addManifests(documents)
	steps := manifest.Child(root, "steps")
	if steps == nil {
		s.Steps = applyAll(s.Manifests)
		return s, nil
	}
	return s, readPatches(file, steps, s.Steps)
}

// readPatches reads each patch again as kubectl would, like the manifests it changes.
func readPatches(file string, list *yaml.Node, steps []Step) error {
	for i, node := range list.Content {
		if node.ShortTag() == "!!null" {
			return manifest.Place{File: file, Line: node.Line}.Errorf("an empty step")
		}
		if patch := manifest.Child(node, "patch"); patch != nil {
			value, err := manifest.Value(file, patch)
			if err != nil {
				return err
			}
			steps[i].Patch, _ = value.(map[string]any)
		}
	}
	return nil
}

func (s *Scenario) addManifests(documents []manifest.Document) {
	if s.places == nil {
		s.places = map[*unstructured.Unstructured]manifest.Place{}
	}
	for _, d := range documents {
		s.Manifests, s.places[d.Object] = append(s.Manifests, d.Object), d.Place
	}
}

func applyAll(objects []*unstructured.Unstructured) []Step {
	var steps []Step
	for _, object := range objects {
		steps = append(steps, Step{Apply: NameOf(object)})
	}
	return steps
}

func (s Scenario) placeOf(problem *itemError, file string, root *yaml.Node) manifest.Place {
	if problem.list == "manifests" {
		return s.places[s.Manifests[problem.index]]
	}
	node := root
	if list := manifest.Child(root, problem.list); list != nil && problem.index < len(list.Content) {
		node = list.Content[problem.index]
	}
	for key := range strings.SplitSeq(problem.key, ".") {
		if value := manifest.Child(node, key); value != nil {
			node = value
		}
	}
	return manifest.Place{File: file, Line: node.Line}
}

// YAML returns the scenario as the content of a file that needs no other.
func (s Scenario) YAML() ([]byte, error) {
	d := document{APIVersion: apiVersion, Kind: kind, Scenario: s, Manifests: make([]yaml.Node, len(s.Manifests))}
	for i, object := range s.Manifests {
		if err := d.Manifests[i].Encode(object.Object); err != nil {
			return nil, err
		}
	}
	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	if err := errors.Join(encoder.Encode(d), encoder.Close()); err != nil {
		return nil, err
	}
	return out.Bytes(), nil
}

// String is the scenario as YAML, so that another tool's report of it can be saved and replayed.
func (s Scenario) String() string {
	text, err := s.YAML()
	if err != nil {
		return err.Error()
	}
	return string(text)
}
