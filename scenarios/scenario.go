// Package scenarios is a run as plain data: a seed, manifests, workload steps and
// faults. A [Scenario] can be read from a file and saved to one, drawn from a
// [Workload], and played in a world.
//
// A file looks like this:
//
//	apiVersion: squall/v1
//	kind: Scenario
//	seed: 7
//	steps:
//	  - apply: Widget/a
//	    wait: 5s
//	  - delete: Widget/a
//	faults:
//	  - kind: throttle
//	    match: {verb: create, resource: pods}
//	    retryAfter: 5s
//	    times: 2
//	manifests:
//	  - apiVersion: example.com/v1
//	    kind: Widget
//	    metadata: {name: a}
package scenarios

import (
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/squall/squall/faults"
	"github.com/squall/squall/internal/manifest"
)

// Scenario is everything that makes one run differ from another. Copies share
// their slices and manifests, so replace those rather than change them.
type Scenario struct {
	Name        string `yaml:"name,omitempty"`
	Description string `yaml:"description,omitempty"`
	// Target and Defects choose among the operators built into the squall command.
	// A test's own scenarios have neither.
	Target  string   `yaml:"target,omitempty"`
	Defects []string `yaml:"defects,omitempty,flow"`
	// Finding is the failure that the scenario was saved for, if any.
	Finding *Finding `yaml:"finding,omitempty"`

	Seed   uint64         `yaml:"seed"`
	Steps  []Step         `yaml:"steps"`
	Faults []faults.Fault `yaml:"faults,omitempty"`
	// Manifests are the objects that steps name.
	Manifests []*unstructured.Unstructured `yaml:"-"`

	// places and patchPlaces have where each manifest and patch was read, for errors.
	places      map[*unstructured.Unstructured]manifest.Document
	patchPlaces patchPlaces
}

// patchPlaces goes by a patch's printed form, which stays the same as steps are moved.
type patchPlaces map[string]manifest.Document

// Finding describes how a saved scenario failed.
type Finding struct {
	Invariant string `yaml:"invariant"`
	Message   string `yaml:"message,omitempty"`
	// Cause is as in trace.Violation.
	Cause string `yaml:"cause,omitempty"`
	// Runtime is "exact" or "stock": the one it was found on.
	Runtime string `yaml:"runtime,omitempty"`
	// Known marks a bug that is not fixed yet. A test then expects this scenario to
	// fail, and passes over other runs with the same invariant and cause. A soak
	// still reports them.
	Known bool `yaml:"known,omitempty"`
}

// NameOf returns the name by which steps refer to an object: Kind/name, or
// Kind/namespace/name if it has a namespace.
func NameOf(object *unstructured.Unstructured) string {
	if namespace := object.GetNamespace(); namespace != "" {
		return object.GetKind() + "/" + namespace + "/" + object.GetName()
	}
	return object.GetKind() + "/" + object.GetName()
}

// pruned returns the scenario without the manifests that no step names.
func (s Scenario) pruned() Scenario {
	used, named := map[*unstructured.Unstructured]bool{}, s.names()
	for _, step := range s.Steps {
		used[named.get(step.object())] = true
	}
	s.Manifests = slices.DeleteFunc(slices.Clone(s.Manifests), func(object *unstructured.Unstructured) bool { return !used[object] })
	return s
}

// Simpler returns scenarios that each differ from s by one simplification, the
// boldest first. Following them always comes to an end.
func (s Scenario) Simpler() []Scenario {
	var simpler []Scenario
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
	return simpler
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
