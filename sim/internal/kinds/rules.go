package kinds

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/squall/squall/sim/trace"
)

// rules are a Kind's funcs, written for its own type P. Where old may be
// missing, it is a nil P.
type rules[P trace.Object] struct {
	defaults func(object P)
	// podSpec returns the pod or template in the object, if it has one.
	podSpec        func(object P) *corev1.PodSpec
	admit, approve func(object, old P, cluster Reader) error
	prepareCreate  func(object P)
	prepareUpdate  func(object, old P)
	allocate       func(c *checker, object, old P, peers []trace.Object)
	validate       func(c *checker, object P)
	// validateUpdate replaces validate on an update. Kinds differ in the order of
	// the two, and some report a cause twice.
	validateUpdate func(c *checker, object, old P)
	validateStatus func(c *checker, object, old P)
	fields         map[string]func(object P) string
	columns        []column[P]
}

type column[P trace.Object] struct {
	name string
	cell func(object P) string
}

func (r rules[P]) fill(kind *Kind) {
	kind.Default = untyped(r.defaults)
	r.fillPreparation(kind)
	kind.Admit, kind.Approve = untypedPlugin(r.admit), untypedPlugin(r.approve)
	if r.allocate != nil {
		kind.Allocate = func(object, old trace.Object, peers []trace.Object) field.ErrorList {
			var c checker
			before, _ := old.(P)
			r.allocate(&c, object.(P), before, peers)
			return c.errs
		}
	}
	r.fillValidation(kind)
	r.fillDisplay(kind)
}

func (r rules[P]) fillPreparation(kind *Kind) {
	kind.PrepareCreate = func(object trace.Object) {
		if r.podSpec != nil {
			dropGatedFields(r.podSpec(object.(P)))
		}
		if r.prepareCreate != nil {
			r.prepareCreate(object.(P))
		}
	}
	kind.PrepareUpdate = func(object, old trace.Object) {
		if r.podSpec != nil {
			dropGatedFields(r.podSpec(object.(P)))
		}
		if r.prepareUpdate != nil {
			r.prepareUpdate(object.(P), old.(P))
		}
	}
}

func (r rules[P]) fillValidation(kind *Kind) {
	if r.validate != nil {
		kind.Validate = func(object trace.Object) field.ErrorList {
			var c checker
			r.validate(&c, object.(P))
			return c.errs
		}
		kind.ValidateUpdate = func(object, _ trace.Object) field.ErrorList { return kind.Validate(object) }
	}
	if r.validateUpdate != nil {
		kind.ValidateUpdate = untypedCheck(r.validateUpdate)
	}
	if r.validateStatus != nil {
		kind.ValidateStatus = untypedCheck(r.validateStatus)
	}
}

func (r rules[P]) fillDisplay(kind *Kind) {
	kind.Fields = make(map[string]func(trace.Object) string, len(r.fields))
	for name, read := range r.fields {
		kind.Fields[name] = func(object trace.Object) string { return read(object.(P)) }
	}
	for _, c := range r.columns {
		kind.Columns = append(kind.Columns, Column{Name: c.name, Cell: func(object trace.Object) string { return c.cell(object.(P)) }})
	}
}

func untyped[P trace.Object](f func(P)) func(trace.Object) {
	if f == nil {
		return nil
	}
	return func(object trace.Object) { f(object.(P)) }
}

func untypedPlugin[P trace.Object](f func(P, P, Reader) error) func(object, old trace.Object, cluster Reader) error {
	if f == nil {
		return nil
	}
	return func(object, old trace.Object, cluster Reader) error {
		before, _ := old.(P)
		return f(object.(P), before, cluster)
	}
}

func untypedCheck[P trace.Object](f func(*checker, P, P)) func(object, old trace.Object) field.ErrorList {
	return func(object, old trace.Object) field.ErrorList {
		var c checker
		f(&c, object.(P), old.(P))
		return c.errs
	}
}

// orDefault fills a field that holds its zero value.
func orDefault[T comparable](target *T, value T) {
	var zero T
	if *target == zero {
		*target = value
	}
}

// orPoint fills an optional field that is unset.
func orPoint[T any](target **T, value T) {
	if *target == nil {
		*target = new(value)
	}
}

// orEmpty fills an unset optional struct with an empty one, and returns it.
func orEmpty[T any](target **T) *T {
	if *target == nil {
		*target = new(T)
	}
	return *target
}

// valueOf reads an optional field, as its zero value if it is unset.
func valueOf[T any](optional *T) (value T) {
	if optional != nil {
		value = *optional
	}
	return value
}
