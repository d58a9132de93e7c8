package apiserver

import (
	"bytes"
	"maps"
	"reflect"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/squall/squall/sim/internal/apiserver/jsontree"
	"github.com/squall/squall/sim/trace"
)

// message is what every k8s.io/api type is in protobuf.
type message interface {
	Marshal() ([]byte, error)
	Unmarshal([]byte) error
	Size() int
}

// content is the data of a custom resource.
func content(object trace.Object) map[string]any { return object.(*unstructured.Unstructured).Object }

func deepCopy(object trace.Object) trace.Object { return object.DeepCopyObject().(trace.Object) }

// shallowCopy returns an object whose top-level parts and metadata fields may be
// replaced, but not changed in place.
func shallowCopy(object trace.Object) trace.Object {
	if u, ok := object.(*unstructured.Unstructured); ok {
		top := maps.Clone(u.Object)
		if metadata, ok := top["metadata"].(map[string]any); ok {
			top["metadata"] = maps.Clone(metadata)
		}
		return &unstructured.Unstructured{Object: top}
	}
	from := reflect.ValueOf(object).Elem()
	to := reflect.New(from.Type())
	to.Elem().Set(from)
	return to.Interface().(trace.Object)
}

// copyStatus makes the status of to that of from.
func copyStatus(to, from trace.Object) {
	u, ok := to.(*unstructured.Unstructured)
	if !ok {
		copyField(to, from, "Status")
	} else if status, ok := content(from)["status"]; ok {
		u.Object["status"] = status
	} else {
		delete(u.Object, "status")
	}
}

// copyField copies a top-level field between objects of one built-in kind.
func copyField(to, from trace.Object, name string) {
	if target := reflect.ValueOf(to).Elem().FieldByName(name); target.IsValid() {
		target.Set(reflect.ValueOf(from).Elem().FieldByName(name))
	}
}

// sameBytes reports whether two objects of one kind would be stored alike.
func sameBytes(a, b trace.Object) bool {
	x, ok := a.(message)
	if !ok {
		return jsontree.Equal(content(a), content(b))
	}
	y := b.(message)
	if x.Size() != y.Size() {
		return false
	}
	first, err := x.Marshal()
	second, otherErr := y.Marshal()
	return err == nil && otherErr == nil && bytes.Equal(first, second)
}

// sameOutsideMetadata compares two custom resources.
func sameOutsideMetadata(a, b trace.Object) bool {
	x, y := content(a), content(b)
	for key, value := range x {
		if other, ok := y[key]; !ok || key != "metadata" && !jsontree.Equal(value, other) {
			return false
		}
	}
	return len(x) == len(y)
}

// storedSize is about the number of bytes that etcd would be given.
func storedSize(object trace.Object) int {
	if m, ok := object.(message); ok {
		return m.Size()
	}
	return jsontree.Size(content(object))
}

func sameType(a, b trace.Object) bool { return reflect.TypeOf(a) == reflect.TypeOf(b) }

func sameMetadata(a, b trace.Object) bool {
	if typed, ok := a.(metav1.ObjectMetaAccessor); ok {
		return reflect.DeepEqual(typed.GetObjectMeta(), b.(metav1.ObjectMetaAccessor).GetObjectMeta())
	}
	return jsontree.Equal(content(a)["metadata"], content(b)["metadata"])
}
