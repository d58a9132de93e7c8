package scenarios

import (
	"cmp"
	"errors"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/squall/squall/internal/manifest"
	"github.com/squall/squall/internal/samples"
)

const (
	apiVersion = "squall/v1"
	kind       = "Scenario"
)

// ErrNotScenario is wrapped by the error for a file that is well formed but holds
// something else, such as plain manifests.
var ErrNotScenario = errors.New("not a scenario: it needs apiVersion: " + apiVersion + " and kind: " + kind)

var laterVersion = regexp.MustCompile(`^squall/v([2-9]|1\d)`)

// document is a scenario in a file. Its manifests are read as nodes, which have lines.
type document[Manifest any] struct {
	APIVersion string `yaml:"apiVersion"`
	Kind       string `yaml:"kind"`
	Scenario   `yaml:",inline"`
	Manifests  []Manifest `yaml:"manifests,omitempty"`
}

// Load reads a scenario file, in YAML or JSON, or a folder that holds one and its manifests.
func Load(path string) (Scenario, error) {
	sources, err := manifest.Sources(path)
	if err != nil {
		return Scenario{}, err
	}
	var in input
	for _, source := range sources {
		if err := in.add(source.Name, []byte(source.Text)); err != nil {
			return Scenario{}, err
		}
	}
	return in.scenario(path)
}

// Parse reads a scenario from a file's content. Other documents in it are taken as
// manifests. With no steps key, each manifest is applied in turn. Errors start
// with file and a line.
func Parse(file string, data []byte) (Scenario, error) {
	var in input
	if err := in.add(file, data); err != nil {
		return Scenario{}, err
	}
	return in.scenario(file)
}

// input is the documents read so far: the scenario's own, which is in file, and the others.
type input struct {
	file   string
	root   *yaml.Node
	others []source
}

type source struct {
	file string
	node *yaml.Node
}

func (in *input) add(file string, data []byte) error {
	nodes, err := manifest.Nodes(file, data)
	for _, node := range nodes {
		switch {
		case !meantAsScenario(node):
			in.others = append(in.others, source{file, node})
		case in.root != nil:
			return manifest.Place{File: file, Line: node.Line}.Errorf("a second scenario, after the one at %s:%d: give one at a time", in.file, in.root.Line)
		default:
			in.file, in.root = file, node
		}
	}
	return err
}

func (in *input) scenario(path string) (Scenario, error) {
	if in.root == nil {
		return Scenario{}, manifest.Place{File: path}.Errorf("%w", ErrNotScenario)
	}
	s, err := decode(in.file, in.root, in.others)
	if err != nil {
		return Scenario{}, err
	}
	if problem, ok := errors.AsType[*itemError](s.Validate()); ok {
		return Scenario{}, s.placeOf(problem, in.file, in.root).Errorf("%w", problem.err)
	}
	return s, nil
}

// meantAsScenario lets one of the two header keys be wrong, so that the error can say so.
func meantAsScenario(node *yaml.Node) bool {
	version := manifest.Text(node, "apiVersion")
	return strings.HasPrefix(version, "squall/") || manifest.Text(node, "kind") == kind && !strings.Contains(version, ".")
}

func decode(file string, root *yaml.Node, others []source) (Scenario, error) {
	// The version comes first: a newer one may have keys that this release lacks.
	if version := manifest.Child(root, "apiVersion"); version != nil && version.Value != apiVersion {
		advice := ""
		if laterVersion.MatchString(version.Value) {
			advice = ": upgrade Squall"
		}
		return Scenario{}, manifest.Place{File: file, Line: version.Line}.Errorf("apiVersion is %q, but this release reads %s%s", version.Value, apiVersion, advice)
	}
	var d document[yaml.Node]
	if err := manifest.Decode(file, root, &d); err != nil {
		return Scenario{}, err
	}
	if found := manifest.Child(root, "kind"); found != nil && d.Kind != kind {
		return Scenario{}, manifest.Place{File: file, Line: found.Line}.Errorf("kind is %q, but must be %s", d.Kind, kind)
	}
	if d.APIVersion != apiVersion || d.Kind != kind {
		return Scenario{}, manifest.Place{File: file, Line: root.Line}.Errorf("a scenario starts with apiVersion: %s and kind: %s", apiVersion, kind)
	}
	var sources []source
	for i := range d.Manifests {
		sources = append(sources, source{file, &d.Manifests[i]})
	}
	s := d.Scenario
	for _, source := range append(sources, others...) {
		documents, err := manifest.Objects(source.file, []*yaml.Node{source.node})
		if err != nil {
			return Scenario{}, err
		}
		s.addManifests(documents)
	}
	steps := manifest.Child(root, "steps")
	if steps == nil {
		if !s.Restore {
			s.Steps = applyAll(s.Manifests)
		}
		return s, nil
	}
	err := s.readPatches(file, steps)
	return s, err
}

// readPatches reads each patch again as kubectl would, like the manifests it changes.
func (s *Scenario) readPatches(file string, list *yaml.Node) error {
	for i, node := range list.Content {
		if patch := manifest.Child(node, "patch"); patch != nil {
			value, err := manifest.Value(file, patch)
			if err != nil {
				return err
			}
			s.Steps[i].Patch, _ = value.(map[string]any)
			s.placePatch(s.Steps[i].Patch, manifest.Part(file, patch))
		}
	}
	return nil
}

func (s *Scenario) placePatch(patch map[string]any, origin manifest.Document) {
	s.origins = cmp.Or(s.origins, &samples.Origins{})
	s.origins.NotePatch(patch, origin)
}

func (s *Scenario) addManifests(documents []manifest.Document) {
	s.origins = cmp.Or(s.origins, &samples.Origins{})
	for _, d := range documents {
		s.Manifests = append(s.Manifests, d.Object)
		s.origins.Note(d.Object, d)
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
		origin, _ := s.origins.Of(s.Manifests[problem.index])
		return origin.Place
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
	d := document[map[string]any]{APIVersion: apiVersion, Kind: kind, Scenario: s}
	for _, object := range s.Manifests {
		d.Manifests = append(d.Manifests, object.Object)
	}
	return manifest.Encode(d, "defects")
}

// String is the scenario as YAML, so that another tool's report of it can be saved and replayed.
func (s Scenario) String() string {
	text, err := s.YAML()
	if err != nil {
		return err.Error()
	}
	return string(text)
}
