package judge

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/watch"

	"github.com/squall/squall/sim/trace"
)

// State is the cluster's objects at one moment of a run. Read it with [List] and [Get].
type State struct {
	now     time.Time
	objects map[stateResource]map[trace.Ref]*stateObject

	// What the user's function looked at, and so what can change its answer.
	read      map[stateResource]bool
	readClock bool
	found     bool
	err       error
}

// stateResource is a plural name, with or without its group: widgets, widgets.example.com.
type stateResource = string

type stateObject struct {
	stored  trace.Object
	decoded map[reflect.Type]any
}

// Now returns the time on the virtual clock.
func (s *State) Now() time.Time {
	s.readClock = true
	return s.now
}

// List is properties.List.
func List[T any](s *State, resource string) []*T {
	s.read[resource] = true
	objects := s.objects[resource]
	refs := slices.SortedFunc(maps.Keys(objects), func(a, b trace.Ref) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Group, b.Group))
	})
	list := make([]*T, len(refs))
	for i, ref := range refs {
		list[i] = decodeStateObject[T](s, ref, objects[ref])
	}
	return list
}

// Get is properties.Get.
func Get[T any](s *State, resource, namespace, name string) *T {
	s.read[resource] = true
	var found *trace.Ref
	for ref := range s.objects[resource] {
		if ref.Namespace == namespace && ref.Name == name && (found == nil || ref.Group < found.Group) {
			found = &ref
		}
	}
	if found == nil {
		return nil
	}
	return decodeStateObject[T](s, *found, s.objects[resource][*found])
}

// decodeStateObject decodes each version of an object once, however often it is read.
func decodeStateObject[T any](s *State, ref trace.Ref, o *stateObject) *T {
	s.found = true
	typ := reflect.TypeFor[T]()
	if known, ok := o.decoded[typ].(*T); ok {
		return known
	}
	decoded, ok := any(o.stored.DeepCopyObject()).(*T)
	if !ok {
		decoded = new(T)
		data, err := json.Marshal(o.stored)
		if err == nil {
			err = json.Unmarshal(data, decoded)
		}
		if err != nil && s.err == nil {
			s.err = fmt.Errorf("%s does not fit the type %s: %w", ref, typ, err)
		}
	}
	if o.decoded == nil {
		o.decoded = map[reflect.Type]any{}
	}
	o.decoded[typ] = decoded
	return decoded
}

// NewState returns an empty cluster.
func NewState() *State {
	return &State{objects: map[stateResource]map[trace.Ref]*stateObject{}}
}

// Apply reports whether the change can alter the answer of the last [State.Ask].
func (s *State) Apply(change *trace.Change) bool {
	matters := s.read == nil || s.readClock
	object := &stateObject{stored: change.Object}
	for _, resource := range []stateResource{change.Resource, change.Resource + "." + change.Group} {
		matters = matters || s.read[resource]
		switch {
		case change.Type == watch.Deleted:
			delete(s.objects[resource], change.Ref)
		case s.objects[resource] == nil:
			s.objects[resource] = map[trace.Ref]*stateObject{change.Ref: object}
		default:
			s.objects[resource][change.Ref] = object
		}
	}
	return matters
}

// Read reports whether the last [State.Ask] looked at a resource.
func (s *State) Read(ref trace.Ref) bool {
	return s.read[ref.Resource] || s.read[ref.Resource+"."+ref.Group]
}

// Found reports whether any question has met an object.
func (s *State) Found() bool { return s.found }

// Ask returns what holds makes of the state.
func (s *State) Ask(holds func(*State) error, now time.Time) error {
	s.now, s.read, s.readClock, s.err = now, map[stateResource]bool{}, false, nil
	err := holds(s)
	return cmp.Or(s.err, err)
}
