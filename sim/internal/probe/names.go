package probe

import (
	"reflect"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

const (
	maxNameDepth = 3
	maxNames     = 12
	maxNameBytes = 600
)

// appendNames adds the strings by which v may refer to an object. It stays out of
// collections, whose entries are probed on their own.
func appendNames(names []string, v reflect.Value, depth int) []string {
	if !v.IsValid() || depth > maxNameDepth || len(names) >= maxNames {
		return names
	}
	switch v.Kind() {
	case reflect.String:
		if s := v.String(); s != "" && len(s) <= maxNameBytes {
			return append(names, s)
		}
	case reflect.Interface, reflect.Pointer:
		return appendNames(names, v.Elem(), depth)
	case reflect.Struct:
		return appendStructNames(names, v, depth)
	default:
	}
	return names
}

func appendStructNames(names []string, v reflect.Value, depth int) []string {
	t := v.Type()
	switch {
	case t == reflect.TypeFor[unstructured.Unstructured]():
		meta := mapField(v.Field(0), "metadata")
		return appendIdentity(names, mapField(meta, "namespace"), mapField(meta, "name"), mapField(meta, "uid"))
	case isAPIObject(t):
		meta := v.FieldByName("ObjectMeta")
		return appendIdentity(names, meta.FieldByName("Namespace"), meta.FieldByName("Name"), meta.FieldByName("UID"))
	case opaque(t) && !plainData(t):
		return names
	}
	namespace, name := stringField(t, "namespace"), stringField(t, "name")
	paired := namespace >= 0 && name >= 0
	if paired {
		names = appendIdentity(names, v.Field(namespace), v.Field(name), reflect.Value{})
	}
	for i := range v.NumField() {
		if !paired || i != namespace && i != name {
			names = appendNames(names, v.Field(i), depth+1)
		}
	}
	return names
}

func appendIdentity(names []string, namespace, name, uid reflect.Value) []string {
	if full := strings.TrimPrefix(text(namespace)+"/"+text(name), "/"); full != "" {
		names = append(names, full)
	}
	return appendNames(names, uid, 0)
}

func text(v reflect.Value) string {
	if v.Kind() != reflect.String {
		return ""
	}
	return v.String()
}

func mapField(m reflect.Value, key string) reflect.Value {
	if m.Kind() != reflect.Map {
		return reflect.Value{}
	}
	v := m.MapIndex(reflect.ValueOf(key))
	if v.Kind() == reflect.Interface {
		return v.Elem()
	}
	return v
}

func stringField(t reflect.Type, name string) int {
	for i := range t.NumField() {
		if field := t.Field(i); field.Type.Kind() == reflect.String && strings.EqualFold(field.Name, name) {
			return i
		}
	}
	return -1
}

func isAPIObject(t reflect.Type) bool {
	for field := range t.Fields() {
		if field.Name == "ObjectMeta" && field.Type == reflect.TypeFor[metav1.ObjectMeta]() {
			return true
		}
	}
	return false
}

// plainData picks out the libraries' key types, such as types.NamespacedName.
func plainData(t reflect.Type) bool {
	for field := range t.Fields() {
		if !field.IsExported() {
			return false
		}
	}
	return true
}
