package conformance

import (
	"strings"
	"sync"

	"github.com/squall/squall/sim/internal/kinds"
)

type collection struct {
	apiVersion, kind string
	namespaced       bool
}

var collections = sync.OnceValue(func() map[string]collection {
	known := map[string]collection{
		"customresourcedefinitions": {"apiextensions.k8s.io/v1", "CustomResourceDefinition", false},
		"widgets":                   {"squall.test/v1", "Widget", true},
		"gadgets":                   {"squall.test/v1", "Gadget", false},
	}
	for _, kind := range kinds.All() {
		known[kind.Resource] = collection{kind.GroupVersion().String(), kind.Kind, kind.Namespaced}
	}
	return known
})

// locate expands a short path, and returns the apiVersion and kind of its objects.
func locate(path, namespace string) (url string, kind map[string]any) {
	resource := path[:strings.IndexAny(path+"/", "/?")]
	c, ok := collections()[resource]
	if !ok {
		return path, nil
	}
	url = "/apis/" + c.apiVersion + "/"
	if c.apiVersion == "v1" {
		url = "/api/v1/"
	}
	if c.namespaced {
		url += "namespaces/" + namespace + "/"
	}
	return url + path, map[string]any{"apiVersion": c.apiVersion, "kind": c.kind}
}
