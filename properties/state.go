package properties

import (
	"time"

	"github.com/squall/squall/properties/internal/judge"
)

// State is the cluster's objects at one moment of a run. Read it with [List] and [Get].
type State struct {
	inner *judge.State
	_     [0]func() // It cannot be compared, so that it can gain any field.
}

// Now returns the time on the virtual clock.
func (s *State) Now() time.Time { return s.inner.Now() }

// List returns the objects of a resource in every namespace, sorted by namespace
// and name. resource is a plural name such as "pods" or "widgets.example.com". T is
// any type that the objects' JSON fits. Do not change what is returned.
func List[T any](s *State, resource string) []*T { return judge.List[T](s.inner, resource) }

// Get is like [List] for one object. It returns nil if there is none.
func Get[T any](s *State, resource, namespace, name string) *T {
	return judge.Get[T](s.inner, resource, namespace, name)
}

func asking(holds func(*State) error) func(*judge.State) error {
	if holds == nil {
		return nil
	}
	return func(s *judge.State) error { return holds(&State{inner: s}) }
}
