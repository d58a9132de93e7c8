package scenarios

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/squall/squall/faults"
)

// pruned returns the scenario without the manifests that no step names.
func (s Scenario) pruned() Scenario {
	used, named := map[*unstructured.Unstructured]bool{}, s.names()
	for _, step := range s.Steps {
		used[named.get(step.object())] = true
	}
	s.Manifests = slices.DeleteFunc(slices.Clone(s.Manifests), func(object *unstructured.Unstructured) bool { return !used[object] && !s.Restore })
	return s
}

// Simpler returns scenarios that each differ from s by one simplification, the
// boldest first. Following them always comes to an end.
func (s Scenario) Simpler() []Scenario {
	var simpler []Scenario
	whole := s
	withFaults := func(list []faults.Fault) { c := s; c.Faults = list; simpler = append(simpler, c) }
	withSteps := func(list []Step) { c := s; c.Steps = list; simpler = append(simpler, c.pruned()) }
	for _, list := range shortened(s.Faults) {
		withFaults(list)
	}
	named := s.names()
	for _, object := range s.Manifests {
		without := slices.DeleteFunc(slices.Clone(s.Steps), func(step Step) bool { return named.get(step.object()) == object })
		if len(without) < len(s.Steps)-1 {
			withSteps(without)
		}
	}
	for _, list := range shortened(s.Steps) {
		withSteps(list)
	}
	for _, list := range eachSimplified(s.Steps, Step.simpler) {
		withSteps(list)
	}
	for _, list := range eachSimplified(s.Faults, faults.Fault.Simpler) {
		withFaults(list)
	}
	// A fault that waits for its moment misses it once earlier steps are gone, so try both changes at once.
	if prompt, changed := withoutWaiting(s.Faults); changed {
		s.Faults = prompt
		for _, list := range slices.Concat(tails(s.Steps), shortened(s.Steps)) {
			withSteps(list)
		}
	}
	return append(simpler, whole.withFewerFields()...)
}

// withFewerFields drops one field from a patch, or from a manifest.
func (s Scenario) withFewerFields() (simpler []Scenario) {
	for i, step := range s.Steps {
		for _, patch := range pruning(step.Patch) {
			c := s
			c.Steps = slices.Clone(s.Steps)
			c.Steps[i].Patch, simpler = patch, append(simpler, c)
		}
	}
	if s.Restore { // with a field less, the cluster might be one that could never have been
		return simpler
	}
	for i, object := range s.Manifests {
		spec, _ := object.Object["spec"].(map[string]any)
		for _, smaller := range pruning(spec) {
			c, content := s, maps.Clone(object.Object)
			content["spec"] = smaller
			c.Manifests = slices.Replace(slices.Clone(s.Manifests), i, i+1, &unstructured.Unstructured{Object: content})
			simpler = append(simpler, c)
		}
	}
	return simpler
}

// pruning returns copies of content that each lack one field or one item of a list, the
// outer ones first. None has an empty map or list where content had a full one.
func pruning(content map[string]any) (outer []map[string]any) {
	var inner []map[string]any
	with := func(key string, value any) map[string]any {
		c := maps.Clone(content)
		c[key] = value
		return c
	}
	for _, key := range slices.Sorted(maps.Keys(content)) {
		// Without these a manifest may still be taken, but no longer reads as one.
		if len(content) > 1 && key != "name" && key != "image" {
			without := maps.Clone(content)
			delete(without, key)
			outer = append(outer, without)
		}
		switch value := content[key].(type) {
		case map[string]any:
			for _, smaller := range pruning(value) {
				inner = append(inner, with(key, smaller))
			}
		case []any:
			for i, item := range value {
				if len(value) > 1 {
					inner = append(inner, with(key, slices.Delete(slices.Clone(value), i, i+1)))
				}
				fields, _ := item.(map[string]any)
				for _, smaller := range pruning(fields) {
					inner = append(inner, with(key, slices.Replace(slices.Clone(value), i, i+1, any(smaller))))
				}
			}
		}
	}
	return append(outer, inner...)
}

func withoutWaiting(list []faults.Fault) (prompt []faults.Fault, changed bool) {
	for _, f := range list {
		changed = changed || f.Nth > 1 || f.Skip > 0 || f.Delay > 0
		f.Nth, f.Skip, f.Delay = 0, 0, 0
		prompt = append(prompt, f)
	}
	return prompt, changed
}

// tails returns list from each later apply on, the shortest first.
func tails(list []Step) [][]Step {
	var all [][]Step
	for i := len(list) - 1; i > 0; i-- {
		if list[i].Apply != "" {
			all = append(all, list[i:])
		}
	}
	return all
}

// shortened returns list less each half, then each quarter, down to each item, the later part first.
func shortened[T any](list []T) [][]T {
	var shorter [][]T
	for size := (len(list) + 1) / 2; size > 0; size /= 2 {
		for end := len(list); end > 0; end -= size {
			shorter = append(shorter, slices.Delete(slices.Clone(list), max(end-size, 0), end))
		}
	}
	return shorter
}

func eachSimplified[T any](list []T, simpler func(T) []T) [][]T {
	var lists [][]T
	for i, item := range list {
		for _, replacement := range simpler(item) {
			lists = append(lists, slices.Replace(slices.Clone(list), i, i+1, replacement))
		}
	}
	return lists
}
