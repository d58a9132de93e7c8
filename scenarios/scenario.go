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
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/squall/squall/faults"
	"github.com/squall/squall/internal/samples"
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

	// Restore makes the manifests a saved cluster, such as `kubectl get -o yaml` prints. They
	// are put in place as they are, UIDs and statuses included, before the operators meet them.
	Restore bool `yaml:"restore,omitempty"`

	Seed   uint64         `yaml:"seed"`
	Steps  []Step         `yaml:"steps"`
	Faults []faults.Fault `yaml:"faults,omitempty"`
	// Manifests are the objects that steps name.
	Manifests []*unstructured.Unstructured `yaml:"-"`

	// origins has where each manifest and patch was read, for errors.
	origins *samples.Origins
}

// Finding describes how a saved scenario failed.
type Finding struct {
	Invariant string `yaml:"invariant"`
	Message   string `yaml:"message,omitempty"`
	// Cause is as in trace.Violation.
	Cause string `yaml:"cause,omitempty"`
	// ID is a short form of the invariant and the cause, which are the bug's identity.
	// A file with none takes its identity from the violation that replaying it gives.
	ID string `yaml:"id,omitempty"`
	// Runtime is "exact" or "stock": the one it was found on.
	Runtime string `yaml:"runtime,omitempty"`
	// Known marks a bug that is not fixed yet. A test then expects this scenario to
	// fail, and passes over violations of that identity alone. A soak still reports them.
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
