package apiserver

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/squall/squall/sim/internal/apiserver/crd"
	"github.com/squall/squall/sim/internal/apiserver/discovery"
	"github.com/squall/squall/sim/internal/kinds"
	"github.com/squall/squall/sim/internal/memo"
	"github.com/squall/squall/sim/trace"
)

// resource is one version of a kind, built in or custom. Servers share it.
type resource struct {
	*kinds.Kind
	singular, listKind string
	verbs              []string
	// home is the collection that holds the objects, and storage the version that
	// they are written in. storage is nil for a kind that is not stored.
	home    schema.GroupResource
	storage *resource

	// These are set for a custom resource.
	definition *CRD
	custom     *crd.Version
	// These are set for a second form of a built-in kind.
	fromStored, toStored func(trace.Object) trace.Object
	// answer serves a create of a kind that is not stored. If it is nil too, the
	// kind is not modelled.
	answer func(w *write, object trace.Object) (trace.Object, error)
}

var allVerbs = []string{"create", "delete", "deletecollection", "get", "list", "patch", "update", "watch"}

func newResource(kind *kinds.Kind) *resource {
	r := &resource{Kind: kind, singular: strings.ToLower(kind.Kind), listKind: kind.Kind + "List", verbs: allVerbs}
	r.home = r.groupResource()
	return r
}

func (r *resource) groupResource() schema.GroupResource {
	return schema.GroupResource{Group: r.Group, Resource: r.Resource}
}

func (r *resource) ref(namespace, name string) trace.Ref {
	return trace.Ref{Group: r.home.Group, Resource: r.home.Resource, Namespace: namespace, Name: name}
}

func (r *resource) has(subresource string) bool { return slices.Contains(r.Subresources, subresource) }

// empty returns a new object with only its kind set.
func (r *resource) empty() trace.Object {
	object := r.New()
	object.GetObjectKind().SetGroupVersionKind(r.GroupVersionKind)
	return object
}

// sameForm reports whether an object of one needs no conversion to be of the other.
func (r *resource) sameForm(other *resource) bool {
	return r == other || r.custom != nil && r.custom == other.custom
}

// catalog is everything that is served with one set of CRDs. Servers share it.
type catalog struct {
	served   map[schema.GroupVersionResource]*resource
	byKind   map[schema.GroupVersionKind]*resource // versions that are not served too
	stored   map[schema.GroupResource]*resource
	homes    map[schema.GroupKind]*resource
	ordered  []*resource                          // the served ones
	versions map[schema.GroupResource][]*resource // the same, by home
	index    func() *discovery.Index
}

// builtIn is filled on first use, since the table refers to code that reads it.
var builtIn struct {
	once      sync.Once
	resources []*resource
}

func builtIns() []*resource {
	builtIn.once.Do(func() { builtIn.resources = newBuiltIns() })
	return builtIn.resources
}

func newBuiltIns() []*resource {
	var resources []*resource
	for _, kind := range append(slices.Clone(kinds.All()), definitionKind()) {
		r := newResource(kind)
		r.storage = r
		if r.home == namespaces {
			r.verbs = slices.DeleteFunc(slices.Clone(allVerbs), func(verb string) bool { return verb == "deletecollection" })
		}
		resources = append(resources, r)
	}
	resources = append(resources, viewsOf(resources)...)
	for _, r := range unstoredResources() {
		if !slices.ContainsFunc(resources, func(other *resource) bool { return other.GroupVersionKind == r.GroupVersionKind }) {
			resources = append(resources, r)
		}
	}
	return resources
}

func (s *Server) updateCatalog() {
	s.catalog = catalogOf(s.definitions)
	s.published.Store(s.catalog)
}

// Mapping is what discovery says of a kind, if it is served. Any goroutine may ask.
func (s *Server) Mapping(kind schema.GroupVersionKind) (mapping meta.RESTMapping, served bool) {
	r := s.published.Load().byKind[kind]
	if r == nil || r.custom != nil && !r.custom.Served {
		return mapping, false
	}
	mapping = meta.RESTMapping{Resource: r.GroupVersion().WithResource(r.Resource), GroupVersionKind: kind, Scope: meta.RESTScopeRoot}
	if r.Namespaced {
		mapping.Scope = meta.RESTScopeNamespace
	}
	return mapping, true
}

var catalogs memo.Cache[string, *catalog]

func catalogOf(definitions map[string]*CRD) *catalog {
	names := slices.Sorted(maps.Keys(definitions))
	var key strings.Builder
	for _, name := range names {
		key.WriteString(definitions[name].Digest)
	}
	return catalogs.Get(key.String(), func() *catalog {
		resources := slices.Clone(builtIns())
		for _, name := range names {
			resources = append(resources, customResources(definitions[name])...)
		}
		return newCatalog(resources)
	})
}

func newCatalog(resources []*resource) *catalog {
	c := &catalog{
		served:   map[schema.GroupVersionResource]*resource{},
		byKind:   map[schema.GroupVersionKind]*resource{},
		stored:   map[schema.GroupResource]*resource{},
		homes:    map[schema.GroupKind]*resource{},
		versions: map[schema.GroupResource][]*resource{},
	}
	for _, r := range resources {
		c.byKind[r.GroupVersionKind] = r
		if r.storage != nil {
			c.stored[r.groupResource()], c.homes[r.GroupKind()] = r.storage, r.storage
		}
		if r.custom == nil || r.custom.Served {
			c.served[r.GroupVersion().WithResource(r.Resource)] = r
			c.ordered = append(c.ordered, r)
			c.versions[r.home] = append(c.versions[r.home], r)
		}
	}
	c.index = sync.OnceValue(func() *discovery.Index {
		var described []discovery.Resource
		for _, r := range c.ordered {
			described = append(described, r.describe())
		}
		return discovery.New(described)
	})
	return c
}

// olderStorage has the groups and resources that the real server still stores in a beta version.
var olderStorage = map[string]string{
	"apiextensions.k8s.io": "v1beta1", "resource.k8s.io": "v1beta2", "volumeattributesclasses.storage.k8s.io": "v1beta1",
}

func (r *resource) describe() discovery.Resource {
	d := discovery.Resource{
		Kind: r.GroupVersionKind, Plural: r.Resource, Singular: r.singular, Namespaced: r.Namespaced,
		Verbs: r.verbs, ShortNames: r.ShortNames, Categories: r.Categories,
	}
	if r.custom != nil {
		d.Schema = r.custom.Schema.OpenAPIV3Schema
	}
	if r.storage != nil {
		d.Stored = r.storage.GroupVersionKind
		d.Stored.Version = cmp.Or(olderStorage[r.Group], olderStorage[r.home.String()], d.Stored.Version)
	}
	for _, name := range r.Subresources {
		sub := subresourceOf(name)
		kind := r.GroupVersionKind
		if sub.form != nil {
			kind = sub.form.GroupVersionKind
		} else if name == "proxy" {
			kind.Kind += "ProxyOptions"
		}
		d.Subresources = append(d.Subresources, discovery.Subresource{Name: name, Kind: kind, Verbs: sub.verbs})
	}
	return d
}

func customResources(definition *CRD) []*resource {
	spec := &definition.Object.Spec
	var resources []*resource
	var storage *resource
	for _, version := range definition.Versions {
		r := newResource(&kinds.Kind{
			GroupVersionKind: version.Kind, Resource: spec.Names.Plural, ShortNames: spec.Names.ShortNames, Categories: spec.Names.Categories,
			Namespaced: spec.Scope == "Namespaced", Generation: true, NeedsResourceVersion: true,
			New:     func() trace.Object { return &unstructured.Unstructured{Object: map[string]any{}} },
			Default: func(object trace.Object) { version.Default(content(object)) },
			Fields:  map[string]func(trace.Object) string{},
		})
		r.singular, r.listKind, r.definition, r.custom = spec.Names.Singular, spec.Names.ListKind, definition, version
		r.verbs = []string{"delete", "deletecollection", "get", "list", "patch", "create", "update", "watch"}
		if version.HasStatus() {
			r.Subresources = append(r.Subresources, "status")
		}
		if version.Scale() != nil {
			r.Subresources = append(r.Subresources, "scale")
		}
		for _, selectable := range version.SelectableFields {
			r.Fields[strings.TrimPrefix(selectable.JSONPath, ".")] = fieldAt(crd.Path(selectable.JSONPath))
		}
		if version.Storage {
			storage = r
		}
		resources = append(resources, r)
	}
	for _, r := range resources {
		r.storage = storage
	}
	return resources
}

func fieldAt(path []string) func(trace.Object) string {
	return func(object trace.Object) string {
		if value, _, err := unstructured.NestedFieldNoCopy(content(object), path...); err == nil && value != nil {
			return fmt.Sprint(value)
		}
		return ""
	}
}

// formOf describes a kind that is only ever sent or returned.
func formOf(kind schema.GroupVersionKind, resourceName string, empty func() trace.Object) *resource {
	if empty == nil {
		empty = func() trace.Object { return &metav1.PartialObjectMetadata{} }
	}
	return newResource(&kinds.Kind{GroupVersionKind: kind, Resource: resourceName, New: empty})
}
