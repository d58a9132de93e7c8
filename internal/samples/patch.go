package samples

import (
	"encoding/json"
	"maps"
	"reflect"
	"slices"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/squall/squall/sim/trace"
)

// Patch is a JSON merge patch.
type Patch = map[string]any

// neighbours is how many of the next samples of its kind a sample is turned into.
const neighbours = 2

// Edits returns the patches that need no guessing: to the sample's other versions, to
// nearby values of its counts, and to the next samples of its kind.
func (s *Set) Edits(sample *Sample) (edits []Patch) {
	add := func(target *unstructured.Unstructured) Patch {
		patch := Difference(sample.Object, target)
		if patch != nil && !slices.ContainsFunc(edits, func(other Patch) bool { return reflect.DeepEqual(other, patch) }) {
			edits = append(edits, patch)
		}
		return patch
	}
	for _, version := range sample.Versions {
		s.Origins.NotePatch(add(version.Object), version)
	}
	edited := sample.Object.DeepCopy()
	eachOtherCount(edited.Object["spec"], property(sample.Schema, "spec"), func() { add(edited) })
	ofKind := s.Kinds[sample.kind]
	for i := 1; i < min(len(ofKind), 1+neighbours); i++ {
		if next := ofKind[(sample.place+i)%len(ofKind)]; next.Object.GetAPIVersion() == sample.Object.GetAPIVersion() && slices.Equal(s.Named(next), s.Named(sample)) {
			s.Origins.NotePatch(add(next.Object), next.Document)
		}
	}
	return edits
}

// Difference returns the patch that gives from the content of to, or nil.
func Difference(from, to *unstructured.Unstructured) Patch {
	content := func(object *unstructured.Unstructured) []byte {
		rest := maps.Clone(object.Object)
		delete(rest, "metadata")
		delete(rest, "status")
		data, _ := json.Marshal(rest) // it was read from JSON's own types
		return data
	}
	data, err := jsonpatch.CreateMergePatch(content(from), content(to))
	var patch Patch
	if err != nil || utiljson.Unmarshal(data, &patch) != nil || len(patch) == 0 {
		return nil
	}
	return patch
}

// Patched returns a copy of an object with a patch applied.
func Patched(object trace.Object, patch Patch) (*unstructured.Unstructured, error) {
	content, err := json.Marshal(object)
	if err != nil {
		return nil, err
	}
	changes, err := json.Marshal(patch)
	if err != nil {
		return nil, err
	}
	if content, err = jsonpatch.MergePatch(content, changes); err != nil {
		return nil, err
	}
	edited := &unstructured.Unstructured{}
	return edited, edited.UnmarshalJSON(content)
}
