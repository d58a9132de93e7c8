package apiserver

import (
	"errors"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"k8s.io/client-go/applyconfigurations"
	"k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
	"sigs.k8s.io/structured-merge-diff/v6/typed"
	"sigs.k8s.io/structured-merge-diff/v6/value"

	"github.com/squall/squall/sim/internal/apiserver/crd"
	"github.com/squall/squall/sim/trace"
)

var builtInTypes = sync.OnceValue(func() managedfields.TypeConverter { return applyconfigurations.NewTypeConverter(scheme.Scheme) })

func (s *Server) fieldManager(res *resource, subresource string) (*managedfields.FieldManager, error) {
	ignored := map[fieldpath.APIVersion]fieldpath.Filter{
		fieldpath.APIVersion(res.GroupVersion().String()): fieldpath.NewExcludeSetFilter(fieldpath.NewSet(res.unwritable(subresource)...)),
	}
	v := versions{s, res}
	newManager := managedfields.NewDefaultFieldManager
	if res.custom != nil {
		newManager = managedfields.NewDefaultCRDFieldManager
	}
	return newManager(v, v, v, v, res.GroupVersionKind, res.GroupVersion(), subresource, ignored)
}

// unwritable lists what a write to a subresource cannot change, and so never owns.
func (r *resource) unwritable(subresource string) []fieldpath.Path {
	path := fieldpath.MakePathOrDie
	switch {
	case !r.has("status"):
		return nil
	case subresource != "status" && r.home == signingRequests:
		return []fieldpath.Path{path("spec"), path("status")}
	case subresource != "status":
		return []fieldpath.Path{path("status")}
	case r.home == pods:
		return []fieldpath.Path{path("spec"), path("metadata", "deletionTimestamp"), path("metadata", "ownerReferences")}
	case r.home == deployments:
		return []fieldpath.Path{path("spec"), path("metadata", "labels")}
	case r.home == definitions:
		return []fieldpath.Path{path("spec"), path("metadata")}
	}
	return []fieldpath.Path{path("spec")}
}

var signingRequests = schema.GroupResource{Group: "certificates.k8s.io", Resource: "certificatesigningrequests"}

// versions shows the field manager the versions of one kind.
type versions struct {
	server *Server
	res    *resource
}

func (v versions) find(version schema.GroupVersion) (*resource, error) {
	if version == v.res.GroupVersion() {
		return v.res, nil
	}
	kind := version.WithKind(v.res.Kind.Kind)
	if res := v.server.catalog.byKind[kind]; res != nil && res.home == v.res.home {
		return res, nil
	}
	return nil, runtime.NewNotRegisteredErrForKind("squall", kind)
}

func (v versions) New(kind schema.GroupVersionKind) (runtime.Object, error) {
	res, err := v.find(kind.GroupVersion())
	if err != nil {
		return nil, err
	}
	return res.empty(), nil
}

func (v versions) Default(object runtime.Object) {
	if v.res.Default != nil {
		v.res.Default(object.(trace.Object))
	}
}

func (v versions) ConvertToVersion(in runtime.Object, target runtime.GroupVersioner) (runtime.Object, error) {
	from, err := v.find(in.GetObjectKind().GroupVersionKind().GroupVersion())
	if err != nil {
		return nil, err
	}
	version, _ := target.(schema.GroupVersion)
	to, err := v.find(version)
	if err != nil {
		return nil, err
	}
	object := in.(trace.Object)
	if u, ok := in.(*unstructured.Unstructured); ok && from.custom == nil {
		object = from.New()
		if err := runtime.DefaultUnstructuredConverter.FromUnstructured(u.Object, object); err != nil {
			return nil, err
		}
	}
	return v.server.convert(object, from, to)
}

func (versions) Convert(_, _, _ any) error { return errors.ErrUnsupported }

func (versions) ConvertFieldLabel(schema.GroupVersionKind, string, string) (string, string, error) {
	return "", "", errors.ErrUnsupported
}

func (v versions) ObjectToTyped(object runtime.Object, options ...typed.ValidationOptions) (*typed.TypedValue, error) {
	res, err := v.find(object.GetObjectKind().GroupVersionKind().GroupVersion())
	if err != nil {
		return nil, err
	}
	converter := managedfields.NewDeducedTypeConverter()
	switch {
	case res.custom != nil:
		converter, err = res.custom.TypeConverter()
	case res.home == definitions:
		converter, err = crd.DefinitionTypeConverter()
	case scheme.Scheme.Recognizes(res.GroupVersionKind):
		converter = builtInTypes()
	}
	if err != nil {
		return nil, err
	}
	converted, err := converter.ObjectToTyped(object, options...)
	if u, ok := object.(*unstructured.Unstructured); ok && err != nil {
		// Which error the library meets first depends on map order, so ask again in a fixed one.
		if blank, blankErr := converter.ObjectToTyped(res.empty()); blankErr == nil {
			return typed.AsTyped(ordered{value.NewValueInterface(u.Object)}, blank.Schema(), blank.TypeRef(), options...)
		}
	}
	return converted, err
}

func (versions) TypedToObject(merged *typed.TypedValue) (runtime.Object, error) {
	return managedfields.NewDeducedTypeConverter().TypedToObject(merged)
}

// ordered is a value whose maps are visited in the order of their keys.
type (
	ordered     struct{ value.Value }
	orderedMap  struct{ value.Map }
	orderedList struct{ value.List }
)

func (v ordered) AsMapUsing(value.Allocator) value.Map   { return orderedMap{v.AsMap()} }
func (v ordered) AsListUsing(value.Allocator) value.List { return orderedList{v.AsList()} }

func (l orderedList) AtUsing(_ value.Allocator, i int) value.Value { return inOrder(l.At(i)) }

func (m orderedMap) IterateUsing(_ value.Allocator, visit func(string, value.Value) bool) bool {
	var keys []string
	m.Iterate(func(key string, _ value.Value) bool {
		keys = append(keys, key)
		return true
	})
	slices.Sort(keys)
	return !slices.ContainsFunc(keys, func(key string) bool {
		item, _ := m.Get(key)
		return !visit(key, inOrder(item))
	})
}

func inOrder(v value.Value) value.Value {
	if v.IsMap() || v.IsList() {
		return ordered{v}
	}
	return v
}
