// Package kinds describes the built-in Kubernetes kinds: their names, their
// defaults and the rules that the real API server applies to each.
package kinds

import (
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/squall/squall/sim/trace"
)

// Kind is one built-in kind. A nil func has nothing to do. On a write the server
// calls Default, Admit, the matching Prepare, Allocate, the matching Validate, then Approve.
// It deals with ObjectMeta, generation and the status split itself.
type Kind struct {
	schema.GroupVersionKind
	// Resource is the plural, lower-case name.
	Resource   string
	ShortNames []string
	Categories []string
	Namespaced bool
	// Subresources are those the real server has, modelled or not.
	Subresources []string
	// Generation is true if metadata.generation counts changes to the spec.
	Generation bool
	// NextGeneration says whether an update counts as such a change. It is set
	// for every kind with Generation, and is asked after PrepareUpdate.
	NextGeneration func(object, old trace.Object) bool
	// CreateOnUpdate lets a PUT create a missing object.
	CreateOnUpdate bool
	// NeedsResourceVersion refuses an update that has none.
	NeedsResourceVersion bool
	// DeleteReturnsObject answers a finished delete with the object, not a Status.
	DeleteReturnsObject bool
	// OrphansByDefault keeps dependents when a delete names no propagation policy.
	OrphansByDefault bool
	// Inert is true if a real cluster would act on the kind and Squall only stores it.
	Inert bool

	// New returns an empty object of the kind's k8s.io/api type.
	New func() trace.Object
	// ValidateName has the shape of apimachinery's validation.ValidateNameFunc.
	ValidateName func(name string, prefix bool) []string
	Default      func(object trace.Object)
	// Admit does the work of the admission plugins that are on by default. old is
	// nil on a create. An error is the cause of a Forbidden reply.
	Admit func(object, old trace.Object, cluster Reader) error
	// Approve is the part of those plugins that only judges. It sees the valid, finished object.
	Approve func(object, old trace.Object, cluster Reader) error
	// PrepareCreate sets what the server owns, such as a pod's first status. The
	// status that the client sent is already cleared unless KeepsStatusOnCreate.
	PrepareCreate       func(object trace.Object)
	KeepsStatusOnCreate bool
	PrepareUpdate       func(object, old trace.Object)
	// Allocate hands out cluster-wide values such as a Service's addresses.
	// old is nil on a create. peers are the stored objects of the kind.
	Allocate func(object, old trace.Object, peers []trace.Object) field.ErrorList
	Validate func(object trace.Object) field.ErrorList
	// ValidateUpdate includes Validate's checks.
	ValidateUpdate func(object, old trace.Object) field.ErrorList
	// ValidateStatus stands in for ValidateUpdate on the status subresource.
	ValidateStatus func(object, old trace.Object) field.ErrorList
	// WarnCreate returns the warnings that go with a successful create.
	WarnCreate func(object trace.Object) []string
	// Fields are the selectable fields beyond metadata.name and metadata.namespace.
	Fields map[string]func(object trace.Object) string
	// Columns are the cells that kubectl prints between the name and the age.
	Columns []Column
}

// Reader reads stored objects. Get returns nil if there is none, and List sorts by name.
type Reader interface {
	Get(ref trace.Ref) trace.Object
	List(ref trace.Ref) []trace.Object
}

// View is a second API for the objects of a stored kind, as events.k8s.io is
// for core events.
type View struct {
	// Kind has the view's own names, type, defaults and fields.
	*Kind
	Stored *Kind
	// ToStored and FromStored convert. The result may share memory with the argument.
	ToStored   func(object trace.Object) trace.Object
	FromStored func(object trace.Object) trace.Object
}

// Column is one column of a Table reply.
type Column struct {
	Name string
	Cell func(object trace.Object) string
}
