package discovery

import (
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

const kindExtension = "x-kubernetes-group-version-kind"

type node = map[string]any

// openAPI serves what kubectl needs. Seeing fieldValidation on a kind's patch
// operation, it leaves validation to the server; seeing no built-in schemas, it
// computes strategic patches from its own types.
func (x *Index) openAPI(path string, protobuf bool) *Document {
	info := node{"title": "Kubernetes", "version": "v1.34.3"}
	switch {
	case path == "v2" && protobuf:
		// A Document message whose only field is swagger: "2.0".
		return &Document{"application/com.github.proto-openapi.spec.v2.v1.0+protobuf", []byte("\x0a\x032.0")}
	case path == "v2":
		return document(node{"swagger": "2.0", "info": info, "paths": node{}})
	case path == "v3":
		paths := node{}
		for gv := range x.resources {
			paths[pathOf(gv)] = node{"serverRelativeURL": "/openapi/v3/" + pathOf(gv)}
		}
		return document(node{"paths": paths})
	}
	rest, v3 := strings.CutPrefix(path, "v3/")
	gv, ok := x.groupVersionAt(rest)
	if !v3 || !ok {
		return nil
	}
	paths, schemas := node{}, node{}
	for _, r := range x.resources[gv] {
		if slices.Contains(r.Verbs, "patch") {
			paths[r.itemPath(gv)] = r.operations()
		}
		if r.Schema != nil {
			schemas[gv.Group+"."+gv.Version+"."+r.Kind.Kind] = kindSchema{r.Schema, []metav1.GroupVersionKind{metav1.GroupVersionKind(r.Kind)}}
		}
	}
	return document(node{"openapi": "3.0.0", "info": info, "paths": paths, "components": node{"schemas": schemas}})
}

type kindSchema struct {
	*apiextensionsv1.JSONSchemaProps
	Kinds []metav1.GroupVersionKind `json:"x-kubernetes-group-version-kind"`
}

func (r Resource) itemPath(gv schema.GroupVersion) string {
	if r.Namespaced {
		return "/" + pathOf(gv) + "/namespaces/{namespace}/" + r.Plural + "/{name}"
	}
	return "/" + pathOf(gv) + "/" + r.Plural + "/{name}"
}

func (r Resource) operations() node {
	var parameters []node
	for _, name := range []string{"dryRun", "fieldManager", "fieldValidation"} {
		parameters = append(parameters, node{"name": name, "in": "query", "schema": node{"type": "string"}})
	}
	return node{"patch": node{
		kindExtension:         metav1.GroupVersionKind(r.Kind),
		"x-kubernetes-action": "patch",
		"parameters":          parameters,
		"requestBody":         node{"content": node{"application/merge-patch+json": node{}}},
		"responses":           node{"200": node{"description": "OK"}},
	}}
}
