package crd

import (
	"sync"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"k8s.io/kube-openapi/pkg/validation/spec"
)

func (v *Version) newTypeConverter() (managedfields.TypeConverter, error) {
	return typeConverter(v.structural.ToKubeOpenAPI(), v.Kind)
}

// DefinitionTypeConverter says how a CustomResourceDefinition itself merges: by field,
// with its metadata like any object's and its other lists whole.
var DefinitionTypeConverter = sync.OnceValues(func() (managedfields.TypeConverter, error) {
	root := new(spec.Schema).Typed("object", "")
	root.AddExtension("x-kubernetes-preserve-unknown-fields", true)
	return typeConverter(root, Kind)
})

func typeConverter(root *spec.Schema, kind schema.GroupVersionKind) (managedfields.TypeConverter, error) {
	addResourceFields(root, true)
	root.AddExtension("x-kubernetes-group-version-kind", []any{
		map[string]any{"group": kind.Group, "version": kind.Version, "kind": kind.Kind},
	})
	return managedfields.NewTypeConverter(map[string]*spec.Schema{kind.Kind: root}, false)
}

// addResourceFields declares apiVersion, kind and metadata, which schemas leave
// implicit, at the root and in every embedded resource.
func addResourceFields(s *spec.Schema, root bool) {
	for name, property := range s.Properties {
		addResourceFields(&property, false)
		s.Properties[name] = property
	}
	if s.Items != nil && s.Items.Schema != nil {
		addResourceFields(s.Items.Schema, false)
	}
	if s.AdditionalProperties != nil && s.AdditionalProperties.Schema != nil {
		addResourceFields(s.AdditionalProperties.Schema, false)
	}
	if embedded, _ := s.Extensions.GetBool("x-kubernetes-embedded-resource"); root || embedded {
		s.SetProperty("apiVersion", *spec.StringProperty())
		s.SetProperty("kind", *spec.StringProperty())
		s.SetProperty("metadata", metadataSchema())
	}
}

// metadataSchema says how the fields of ObjectMeta merge.
func metadataSchema() spec.Schema {
	text, number := *spec.StringProperty(), *spec.Int64Property()
	opaque := func() *spec.Schema {
		s := new(spec.Schema).Typed("object", "")
		s.AddExtension("x-kubernetes-preserve-unknown-fields", true)
		s.AddExtension("x-kubernetes-map-type", "atomic")
		return s
	}
	finalizers := spec.ArrayProperty(&text)
	finalizers.AddExtension("x-kubernetes-list-type", "set")
	owners := spec.ArrayProperty(opaque().SetProperty("uid", text))
	owners.AddExtension("x-kubernetes-list-type", "map")
	owners.AddExtension("x-kubernetes-list-map-keys", []any{"uid"})
	return *new(spec.Schema).Typed("object", "").WithProperties(map[string]spec.Schema{
		"name": text, "generateName": text, "namespace": text, "selfLink": text, "uid": text, "resourceVersion": text,
		"creationTimestamp": text, "deletionTimestamp": text, "generation": number, "deletionGracePeriodSeconds": number,
		"labels": *spec.MapProperty(&text), "annotations": *spec.MapProperty(&text),
		"finalizers": *finalizers, "ownerReferences": *owners, "managedFields": *spec.ArrayProperty(opaque()),
	})
}
