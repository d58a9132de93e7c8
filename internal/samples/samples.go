// Package samples reads an author's sample manifests, and works out what a user might do with them.
package samples

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/squall/squall/internal/history"
	"github.com/squall/squall/internal/manifest"
	"github.com/squall/squall/sim/trace"
)

// Input names the samples, and the manifests among which their CRDs are.
type Input struct {
	Paths, YAML        []string
	CRDPaths, CRDYAML  []string
	Deploy, HelmValues []string
}

// Set is the samples, sorted by the part that they play.
type Set struct {
	// Supporting are there for the sake of the others, and are applied first.
	Supporting []manifest.Document
	Subjects   []*Sample
	// Kinds has the subjects of each kind, in the order of their files.
	Kinds   [][]*Sample
	Origins *Origins
	// Digest changes with the content of any input.
	Digest string

	byName map[string][]*Sample
	moved  sync.Map // *unstructured.Unstructured to its copy in OtherNamespace
}

// Sample is an object that the operator is asked for.
type Sample struct {
	manifest.Document
	// Versions are later samples of the same kind and name.
	Versions []manifest.Document
	// Schema is that of the whole object, or nil for a built-in kind.
	Schema *apiextensionsv1.JSONSchemaProps

	kind, place int
}

// Read reads the samples, of which there may be none.
func Read(in Input) (*Set, error) {
	documents, err := ReadAll(in.Paths, in.YAML, "Workload.YAML")
	if err != nil {
		return nil, err
	}
	installed, err := ReadAll(in.CRDPaths, in.CRDYAML, "InstallYAML")
	if err != nil {
		return nil, err
	}
	deployed, err := manifest.Deployed(in.Deploy, in.HelmValues)
	if err != nil {
		return nil, err
	}
	for _, source := range deployed {
		more, err := source.Documents()
		if err != nil {
			return nil, err
		}
		// A chart may draw random values, which would make the digest differ each time.
		installed = append(slices.DeleteFunc(more, func(d manifest.Document) bool {
			return d.Object.GetKind() == "Secret" || d.ConfiguresWebhooks()
		}), installed...)
	}
	set := &Set{Origins: &Origins{}, Digest: digest(slices.Concat(documents, installed)), byName: map[string][]*Sample{}}
	set.sort(documents)
	return set, set.findSchemas(installed)
}

// ReadAll reads files and texts, and gives a name to each object that has only a prefix for one.
func ReadAll(paths, texts []string, textsName string) ([]manifest.Document, error) {
	var all []manifest.Document
	for _, path := range paths {
		documents, err := manifest.Read(path)
		if err != nil {
			return nil, err
		}
		all = append(all, documents...)
	}
	for i, text := range texts {
		documents, err := manifest.Parse(fmt.Sprintf("%s[%d]", textsName, i), []byte(text))
		if err != nil {
			return nil, err
		}
		all = append(all, documents...)
	}
	for i, d := range all {
		if d.Object.GetName() == "" { // steps need a name to go by
			d.Object.SetName(fmt.Sprintf("%s%d", d.Object.GetGenerateName(), i+1))
			d.Object.SetGenerateName("")
		}
	}
	return all, nil
}

func digest(documents []manifest.Document) string {
	sum := sha256.New()
	for _, d := range documents {
		_ = json.NewEncoder(sum).Encode(d.Object.Object) // It was read from JSON's own types.
	}
	return hex.EncodeToString(sum.Sum(nil)[:8])
}

// Supports reports whether an object is of a kind that is there for the sake of others.
func Supports(object *unstructured.Unstructured) bool {
	resource, _ := meta.UnsafeGuessKindToResource(object.GroupVersionKind())
	return history.Supporting(trace.Ref{Group: resource.Group, Resource: resource.Resource})
}

func (s *Set) sort(documents []manifest.Document) {
	onlySupport := !slices.ContainsFunc(documents, func(d manifest.Document) bool { return !Supports(d.Object) })
	// Samples of two API versions often share a name, and neither is an edit of the other.
	type identity struct{ apiVersion, kind, namespace, name string }
	seen, kinds := map[identity]*Sample{}, map[string]int{}
	for _, d := range documents {
		s.Origins.Note(d.Object, d)
		id := identity{d.Object.GetAPIVersion(), d.Object.GetKind(), d.Object.GetNamespace(), d.Object.GetName()}
		if first := seen[id]; first != nil {
			first.Versions = append(first.Versions, d)
			continue
		}
		sample := &Sample{Document: d}
		if seen[id] = sample; Supports(d.Object) && (!onlySupport || id.kind == "Namespace") {
			s.Supporting = append(s.Supporting, d)
			continue
		}
		if _, known := kinds[id.kind]; !known {
			kinds[id.kind], s.Kinds = len(s.Kinds), append(s.Kinds, nil)
		}
		sample.kind, sample.place = kinds[id.kind], len(s.Kinds[kinds[id.kind]])
		s.Kinds[sample.kind], s.Subjects = append(s.Kinds[sample.kind], sample), append(s.Subjects, sample)
		s.byName[id.name] = append(s.byName[id.name], sample)
	}
}

func (s *Set) findSchemas(installed []manifest.Document) error {
	schemas := map[schema.GroupVersionKind]*apiextensionsv1.JSONSchemaProps{}
	for _, d := range installed {
		kind, _, _ := unstructured.NestedString(d.Object.Object, "spec", "names", "kind")
		sampled := slices.ContainsFunc(s.Kinds, func(of []*Sample) bool { return of[0].Object.GetKind() == kind })
		if d.Object.GetKind() != "CustomResourceDefinition" || !sampled {
			continue
		}
		var crd apiextensionsv1.CustomResourceDefinition
		if err := runtime.DefaultUnstructuredConverter.FromUnstructured(d.Object.Object, &crd); err != nil {
			return d.Errorf("%w", err)
		}
		for _, version := range crd.Spec.Versions {
			if version.Schema != nil {
				schemas[schema.GroupVersionKind{Group: crd.Spec.Group, Version: version.Name, Kind: kind}] = version.Schema.OpenAPIV3Schema
			}
		}
	}
	for _, sample := range s.Subjects {
		sample.Schema = schemas[sample.Object.GroupVersionKind()]
	}
	return nil
}

// ErrNone is the error for a workload with nothing in it.
var ErrNone = errors.New("the workload is empty: give it sample manifests with scenarios.Manifests")
