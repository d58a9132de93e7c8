// Package discovery renders the documents that describe an API server: groups
// and resources in the aggregated and legacy forms, OpenAPI, version and health.
package discovery

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"slices"
	"strings"

	apidiscoveryv2 "k8s.io/api/apidiscovery/v2"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/version"

	"github.com/squall/squall/sim/internal/memo"
)

const aggregatedType = runtime.ContentTypeJSON + ";g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList"

// Resource describes one served version of a resource.
type Resource struct {
	Kind                   schema.GroupVersionKind
	Plural, Singular       string
	Namespaced             bool
	Verbs                  []string
	ShortNames, Categories []string
	Subresources           []Subresource
	// Stored is the kind that objects are stored as, if they are.
	Stored schema.GroupVersionKind
	// Schema is set for a custom resource.
	Schema *apiextensionsv1.JSONSchemaProps
}

// Subresource describes one subresource of a [Resource].
type Subresource struct {
	Name  string
	Kind  schema.GroupVersionKind
	Verbs []string
}

// Document is an encoded reply. Its Body is shared: do not change it.
type Document struct {
	ContentType string
	Body        []byte
}

// Index answers for a fixed set of resources. Servers may share it.
type Index struct {
	groups    []string // in the order first met, which is their priority
	versions  map[string][]string
	resources map[schema.GroupVersion][]Resource
	documents memo.Cache[question, *Document]
}

type question struct {
	path                 string
	aggregated, protobuf bool
}

// New indexes resources. Groups keep their order.
func New(resources []Resource) *Index {
	x := &Index{versions: map[string][]string{}, resources: map[schema.GroupVersion][]Resource{}}
	for _, r := range resources {
		gv := r.Kind.GroupVersion()
		if x.versions[gv.Group] == nil {
			x.groups = append(x.groups, gv.Group)
		}
		if x.resources[gv] == nil {
			x.versions[gv.Group] = append(x.versions[gv.Group], gv.Version)
		}
		x.resources[gv] = append(x.resources[gv], r)
	}
	for _, versions := range x.versions {
		slices.SortFunc(versions, func(a, b string) int { return version.CompareKubeAwareVersionStrings(b, a) })
	}
	for _, list := range x.resources {
		slices.SortFunc(list, func(a, b Resource) int { return strings.Compare(a.Plural, b.Plural) })
	}
	return x
}

// Serves reports whether any resource has the group and version.
func (x *Index) Serves(gv schema.GroupVersion) bool { return x.resources[gv] != nil }

// Get returns the document at a path for an Accept header, or nil if there is none.
func (x *Index) Get(path, accept string) *Document {
	q := question{
		path:       strings.Trim(path, "/"),
		aggregated: strings.Contains(accept, "v=v2;as=APIGroupDiscoveryList"),
		protobuf:   strings.Contains(accept, "spec.v2"),
	}
	return x.documents.Get(q, func() *Document { return x.render(q) })
}

func (x *Index) render(q question) *Document {
	root, rest, _ := strings.Cut(q.path, "/")
	switch {
	case root == "healthz" || root == "livez" || root == "readyz":
		return &Document{"text/plain; charset=utf-8", []byte("ok")}
	case q.path == "version":
		return document(version.Info{Major: "1", Minor: "34", GitVersion: "v1.34.3", GitTreeState: "clean", Compiler: "gc", Platform: "linux/amd64"})
	case q.path == "":
		return document(metav1.RootPaths{Paths: []string{"/api", "/apis", "/healthz", "/livez", "/openapi/v2", "/openapi/v3", "/readyz", "/version"}})
	case root == "openapi":
		return x.openAPI(rest, q.protobuf)
	case root != "api" && root != "apis":
		return nil
	case rest == "" && q.aggregated:
		return &Document{aggregatedType, document(x.aggregated(root == "api")).Body}
	case q.path == "api":
		return document(metav1.APIVersions{TypeMeta: metav1.TypeMeta{Kind: "APIVersions"}, Versions: x.versions[""],
			ServerAddressByClientCIDRs: []metav1.ServerAddressByClientCIDR{}})
	case q.path == "apis":
		return document(x.groupList())
	case root == "apis" && x.versions[rest] != nil:
		group := x.group(rest)
		group.TypeMeta = metav1.TypeMeta{APIVersion: "v1", Kind: "APIGroup"}
		return document(group)
	}
	if gv, ok := x.groupVersionAt(q.path); ok {
		return document(x.resourceList(gv))
	}
	return nil
}

func (x *Index) groupVersionAt(path string) (schema.GroupVersion, bool) {
	_, rest, _ := strings.Cut(path, "/")
	gv, err := schema.ParseGroupVersion(rest)
	return gv, err == nil && x.Serves(gv) && pathOf(gv) == path
}

func pathOf(gv schema.GroupVersion) string {
	if gv.Group == "" {
		return "api/" + gv.Version
	}
	return "apis/" + gv.String()
}

func document(value any) *Document {
	body, err := json.Marshal(value)
	if err != nil {
		panic(err) // only plain data of this package's making gets here
	}
	return &Document{runtime.ContentTypeJSON, append(body, '\n')}
}

func (x *Index) groupList() metav1.APIGroupList {
	list := metav1.APIGroupList{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "APIGroupList"}}
	for _, name := range x.groups {
		if name != "" {
			list.Groups = append(list.Groups, x.group(name))
		}
	}
	return list
}

func (x *Index) group(name string) metav1.APIGroup {
	group := metav1.APIGroup{Name: name}
	for _, v := range x.versions[name] {
		group.Versions = append(group.Versions, metav1.GroupVersionForDiscovery{GroupVersion: name + "/" + v, Version: v})
	}
	group.PreferredVersion = group.Versions[0]
	return group
}

func (x *Index) resourceList(gv schema.GroupVersion) metav1.APIResourceList {
	list := metav1.APIResourceList{TypeMeta: metav1.TypeMeta{Kind: "APIResourceList"}, GroupVersion: gv.String()}
	if gv.Group != "" {
		list.APIVersion = "v1"
	}
	for _, r := range x.resources[gv] {
		list.APIResources = append(list.APIResources, metav1.APIResource{
			Name: r.Plural, SingularName: r.Singular, Namespaced: r.Namespaced, Kind: r.Kind.Kind,
			Verbs: r.Verbs, ShortNames: r.ShortNames, Categories: r.Categories, StorageVersionHash: storageHash(r.Stored),
		})
		for _, sub := range r.Subresources {
			item := metav1.APIResource{Name: r.Plural + "/" + sub.Name, Namespaced: r.Namespaced, Kind: sub.Kind.Kind, Verbs: sub.Verbs}
			if sub.Kind.GroupVersion() != gv {
				item.Group, item.Version = sub.Kind.Group, sub.Kind.Version
			}
			list.APIResources = append(list.APIResources, item)
		}
	}
	return list
}

func storageHash(kind schema.GroupVersionKind) string {
	if kind.Empty() {
		return ""
	}
	sum := sha256.Sum256([]byte(kind.Group + "/" + kind.Version + "/" + kind.Kind))
	return base64.StdEncoding.EncodeToString(sum[:8])
}

func (x *Index) aggregated(core bool) apidiscoveryv2.APIGroupDiscoveryList {
	list := apidiscoveryv2.APIGroupDiscoveryList{TypeMeta: metav1.TypeMeta{APIVersion: "apidiscovery.k8s.io/v2", Kind: "APIGroupDiscoveryList"}}
	for _, name := range x.groups {
		if (name == "") != core {
			continue
		}
		group := apidiscoveryv2.APIGroupDiscovery{ObjectMeta: metav1.ObjectMeta{Name: name}}
		for _, v := range x.versions[name] {
			item := apidiscoveryv2.APIVersionDiscovery{Version: v, Freshness: apidiscoveryv2.DiscoveryFreshnessCurrent}
			for _, r := range x.resources[schema.GroupVersion{Group: name, Version: v}] {
				item.Resources = append(item.Resources, r.aggregated())
			}
			group.Versions = append(group.Versions, item)
		}
		list.Items = append(list.Items, group)
	}
	return list
}

func (r Resource) aggregated() apidiscoveryv2.APIResourceDiscovery {
	// Built-in resources leave out the group and version that they are listed under.
	responseKind := func(kind schema.GroupVersionKind) *metav1.GroupVersionKind {
		if r.Schema == nil && kind.GroupVersion() == r.Kind.GroupVersion() {
			return &metav1.GroupVersionKind{Kind: kind.Kind}
		}
		return (*metav1.GroupVersionKind)(&kind)
	}
	item := apidiscoveryv2.APIResourceDiscovery{
		Resource: r.Plural, SingularResource: r.Singular, ResponseKind: responseKind(r.Kind), Scope: apidiscoveryv2.ScopeCluster,
		Verbs: r.Verbs, ShortNames: r.ShortNames, Categories: r.Categories,
	}
	if r.Namespaced {
		item.Scope = apidiscoveryv2.ScopeNamespace
	}
	for _, sub := range r.Subresources {
		item.Subresources = append(item.Subresources, apidiscoveryv2.APISubresourceDiscovery{
			Subresource: sub.Name, ResponseKind: responseKind(sub.Kind), Verbs: sub.Verbs,
		})
	}
	return item
}
