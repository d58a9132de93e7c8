package kinds

import (
	"reflect"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/squall/squall/sim/trace"
)

// All returns every stored built-in kind. The table is shared: never change it.
func All() []*Kind { return table() }

var table = sync.OnceValue(func() []*Kind {
	return slices.Concat(coreKinds(), workloadKinds(), networkKinds(), accessKinds(), storageKinds(), otherKinds())
})

// pointer is *T, for an API type T.
type pointer[T any] interface {
	*T
	trace.Object
}

// define completes a table entry for the type T.
func define[T any, P pointer[T]](version schema.GroupVersion, name, resource string, kind Kind, typed ...rules[P]) *Kind {
	kind.GroupVersionKind = version.WithKind(name)
	kind.Resource = resource
	kind.New = func() trace.Object { return P(new(T)) }
	kind.Generation = kind.NextGeneration != nil
	if kind.ValidateName == nil {
		kind.ValidateName = validation.NameIsDNSSubdomain
	}
	for _, r := range typed {
		r.fill(&kind)
	}
	return &kind
}

// whenChanged counts a generation each time that part of the object changes.
func whenChanged[P trace.Object, Part any](part func(P) Part) func(object, old trace.Object) bool {
	return func(object, old trace.Object) bool { return !same(part(object.(P)), part(old.(P))) }
}

// whenNotIdentical is whenChanged for the kinds that tell an empty list or map from a
// missing one. Storage does not, so each write of an empty one is a new generation.
func whenNotIdentical[T any, P interface {
	pointer[T]
	Marshal() ([]byte, error)
	Unmarshal([]byte) error
}, Part any](part func(P) Part) func(object, old trace.Object) bool {
	return func(object, old trace.Object) bool {
		stored := P(new(T))
		data, err := old.(P).Marshal()
		return err != nil || stored.Unmarshal(data) != nil || !reflect.DeepEqual(part(object.(P)), part(stored))
	}
}

// same compares as the real server does: quantities by value, nil equal to empty.
func same[T any](a, b T) bool { return equality.Semantic.DeepEqual(a, b) }

var (
	inAll      = []string{"all"}
	withStatus = []string{"status"}
	withScale  = []string{"scale", "status"}
)
