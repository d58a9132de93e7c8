// Package edits derives changes to a sample object from the schema of its CRD.
//
// Each change is one that a sensible user could make and that the cluster can honour,
// or else is marked as a breakage. Where a field has a meaning that the schema does not
// give, such as a version or the name of a Secret, no value is invented for it.
package edits

import (
	"cmp"
	"encoding/json"
	"slices"

	jsonpatch "github.com/evanphx/json-patch/v5"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utiljson "k8s.io/apimachinery/pkg/util/json"
)

// Edit is one change to a sample.
type Edit struct {
	// Path is the field, as messages print it: spec.workers[*].replicas.
	Path string
	// What is "drop", "set", "toggle", "add", "remove", "change", "grow", "break image",
	// "break container" or "break request". Undoing a "grow" may ask a volume to shrink.
	What string
	// Patch is a JSON merge patch from the sample, and Undo the one that leads back.
	Patch, Undo map[string]any
	// Breaks says that the pods of this version can never work.
	Breaks bool
}

// Options are the user's say. In a path, * stands for any text, and a path covers what is under it.
type Options struct {
	// Exclude lists paths that no edit may change.
	Exclude []string
	// Values gives the values to try at a path, in place of invented ones.
	Values map[string][]any
}

// most bounds the list, since a schema may have thousands of fields.
const most = 300

// For returns the edits of a sample, the most telling first. The schema is that of the whole object.
func For(sample *unstructured.Unstructured, schema *apiextensionsv1.JSONSchemaProps, options Options) []Edit {
	mutable, _ := generate(sample, schema, options)
	return mutable
}

// Immutable returns the edits that [For] leaves out because the schema forbids the change.
// An object can still be created with one of them already applied.
func Immutable(sample *unstructured.Unstructured, schema *apiextensionsv1.JSONSchemaProps, options Options) []Edit {
	_, immutable := generate(sample, schema, options)
	return immutable
}

func generate(sample *unstructured.Unstructured, schema *apiextensionsv1.JSONSchemaProps, options Options) (mutable, immutable []Edit) {
	server, err := newValidator(sample.Object, schema)
	if err != nil {
		return nil, nil // no cluster takes such a CRD
	}
	spec := root(sample.Object, schema).child("spec")
	if spec == nil {
		return nil, nil
	}
	invented := slices.DeleteFunc(walk(spec), options.replaces)
	seen := map[string]bool{"{}": true}
	for _, c := range slices.Concat(options.given(spec), ranked(invented)) {
		edited := c.field.with(c.value)
		patch, text := difference(sample.Object, edited)
		if seen[text] || options.excludes(sample.Object, edited) || !c.given && !server.creates(edited) {
			continue
		}
		seen[text] = true
		undo, _ := difference(edited, sample.Object)
		edit := Edit{Path: c.field.path, What: c.what, Patch: patch, Undo: undo, Breaks: c.breaks}
		if c.field.immutable() || !c.given && !server.updates(sample.Object, edited) && !server.updates(edited, sample.Object) {
			immutable = append(immutable, edit)
		} else {
			mutable = append(mutable, edit)
		}
	}
	return mutable[:min(len(mutable), most)], immutable[:min(len(immutable), most)]
}

// ranked puts first what the sample has, then Kubernetes' own types and the spec's own switches,
// then the rest by depth. Each repeat of a field, or of the same change to a namesake,
// moves further back, so that the start of the list is varied.
func ranked(changes []change) []change {
	slices.SortStableFunc(changes, func(a, b change) int { return cmp.Compare(a.field.depth(), b.field.depth()) })
	ofField, ofName := map[string]int{}, map[[2]string]int{}
	for i, c := range changes {
		rank := 0
		switch {
		case c.field.value != nil:
		case c.breaks, c.field.depth() == 1 && c.value == true, labelsName.MatchString(c.field.name):
			rank = 1
		case c.field.kind() != nil && c.field.parent.value != nil:
			rank = 1
		case c.field.kind() != nil:
			rank = 2
		default:
			rank = 1 + c.field.depth()
		}
		name := [2]string{c.field.name, c.what}
		changes[i].rank = rank + ofField[c.field.path]/2 + min(ofName[name], 2)
		ofField[c.field.path]++
		ofName[name]++
	}
	slices.SortStableFunc(changes, func(a, b change) int { return cmp.Compare(a.rank, b.rank) })
	return changes
}

// difference returns the merge patch between two objects, and its text.
func difference(from, to map[string]any) (patch map[string]any, text string) {
	// These hold only JSON's own types, so nothing here can fail.
	before, _ := json.Marshal(from)
	after, _ := json.Marshal(to)
	data, _ := jsonpatch.CreateMergePatch(before, after)
	_ = utiljson.Unmarshal(data, &patch)
	return patch, string(data)
}

// Paths lists the fields of the spec. One of Kubernetes' own types counts as one field.
func Paths(schema *apiextensionsv1.JSONSchemaProps) []string {
	spec := root(nil, schema).child("spec")
	if spec == nil {
		return nil
	}
	return leavesOf(spec.children())
}

func leavesOf(fields []*field) []string {
	var paths []string
	for _, f := range fields {
		inner := f.children()
		if item := f.item(0); item != nil {
			inner = item.children()
		}
		if f.kind() != nil || len(inner) == 0 {
			paths = append(paths, f.path)
		} else {
			paths = append(paths, leavesOf(inner)...)
		}
	}
	return paths
}
