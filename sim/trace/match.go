package trace

import (
	"maps"
	"slices"
	"strings"

	"github.com/squall/squall/internal/text/glob"
)

// Match selects requests, watches or objects by meaning, so that it still
// applies after the operator's code changes. An empty field matches anything, and
// in a pattern a * stands for any text.
type Match struct {
	// Process is a process's name, or a pattern such as "operator*".
	Process string `json:"process,omitempty" yaml:"process,omitempty"`
	// Verb is a [Call] verb, or "write" for any that changes something.
	Verb string `json:"verb,omitempty" yaml:"verb,omitempty"`
	// Resource is a plural name such as "pods", which covers its subresources
	// too, or one subresource such as "pods/status".
	Resource  string `json:"resource,omitempty" yaml:"resource,omitempty"`
	Namespace string `json:"namespace,omitempty" yaml:"namespace,omitempty"`
	// Name is an object's name, or a pattern such as "web-*".
	Name string `json:"name,omitempty" yaml:"name,omitempty"`
	// Labels must all be on the object.
	Labels map[string]string `json:"labels,omitempty" yaml:"labels,omitempty"`
	// Function is that of the [Call], or a pattern.
	Function string `json:"function,omitempty" yaml:"function,omitempty"`
	// Sets is a phase or a condition that a write newly sets, such as "phase=Running" or
	// "Ready=True", or else "finalizer=added" or "finalizer=removed". It takes the stored
	// object to tell, so only faults go by it, and [Match.Call] does not.
	Sets string `json:"sets,omitempty" yaml:"sets,omitempty"`
}

// Call reports whether m selects c.
func (m Match) Call(c *Call) bool {
	resource, subresource, hasSubresource := strings.Cut(m.Resource, "/")
	m.Resource = resource
	return (m.Verb == "" || m.Verb == c.Verb || m.Verb == "write" && c.Mutates()) &&
		(!hasSubresource || subresource == c.Subresource) &&
		m.Object(c.Ref, c.Labels) && glob.Selects(m.Process, c.Process) && glob.Selects(m.Function, c.Function)
}

// Object reports whether m selects an object. Process, Verb, Function and Sets play no part.
func (m Match) Object(ref Ref, labels map[string]string) bool {
	if m.Resource != "" && m.Resource != ref.Resource || m.Namespace != "" && m.Namespace != ref.Namespace {
		return false
	}
	for key, want := range m.Labels {
		if got, ok := labels[key]; !ok || got != want {
			return false
		}
	}
	return glob.Selects(m.Name, ref.Name)
}

// String describes the selection: operator create pods/web-* role=worker.
func (m Match) String() string {
	words := []string{m.Process, m.Verb, Ref{Resource: m.Resource, Namespace: m.Namespace, Name: m.Name}.String()}
	for _, key := range slices.Sorted(maps.Keys(m.Labels)) {
		words = append(words, key+"="+m.Labels[key])
	}
	if m.Sets != "" {
		words = append(words, "setting", m.Sets)
	}
	if m.Function != "" {
		words = append(words, "in", m.Function)
	}
	if words = slices.DeleteFunc(words, func(w string) bool { return w == "" }); len(words) == 0 {
		return "anything"
	}
	return strings.Join(words, " ")
}
