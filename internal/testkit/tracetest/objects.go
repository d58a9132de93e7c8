package tracetest

import (
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/yaml"

	"github.com/squall/squall/sim/trace"
)

// Custom returns a custom resource in the default namespace.
func Custom(apiVersion, kind, name string) *unstructured.Unstructured {
	object := &unstructured.Unstructured{}
	object.SetGroupVersionKind(schema.FromAPIVersionAndKind(apiVersion, kind))
	object.SetNamespace(metav1.NamespaceDefault)
	object.SetName(name)
	return object
}

// Set replaces a top-level field of a custom resource with a YAML value, and
// returns the resource. A new spec raises its generation. It panics on bad YAML.
func Set(object *unstructured.Unstructured, field, value string) *unstructured.Unstructured {
	parsed := &unstructured.Unstructured{}
	if err := yaml.Unmarshal([]byte("kind: Value\nvalue: "+value), parsed); err != nil {
		panic(err)
	}
	object.Object[field] = parsed.Object["value"]
	if field == "spec" {
		object.SetGeneration(object.GetGeneration() + 1)
	}
	return object
}

// Meta returns metadata in the default namespace. owner may be nil, and must
// otherwise have been put. labels alternates keys and values.
func Meta(name string, owner trace.Object, labels ...string) metav1.ObjectMeta {
	metadata := metav1.ObjectMeta{Namespace: metav1.NamespaceDefault, Name: name, Labels: pairs(labels)}
	if owner != nil {
		metadata.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(owner, kindOf(owner))}
	}
	return metadata
}

// Pod returns a running pod, with metadata as in [Meta].
func Pod(name string, owner trace.Object, labels ...string) *corev1.Pod {
	return &corev1.Pod{ObjectMeta: Meta(name, owner, labels...), Status: corev1.PodStatus{Phase: corev1.PodRunning}}
}

// RefOf names an object, taking its resource from its kind.
func RefOf(object trace.Object) trace.Ref {
	resource, _ := meta.UnsafeGuessKindToResource(kindOf(object))
	return trace.Ref{Group: resource.Group, Resource: resource.Resource, Namespace: object.GetNamespace(), Name: object.GetName()}
}

func kindOf(object trace.Object) schema.GroupVersionKind {
	kinds, _, err := scheme.Scheme.ObjectKinds(object)
	if err != nil {
		panic(err)
	}
	return kinds[0]
}

func born(object trace.Object, revision int64) {
	object.SetUID(types.UID(fmt.Sprintf("00000000-0000-4000-8000-%012x", revision)))
	object.SetDeletionTimestamp(nil)
}

func mark(object trace.Object, now time.Time) {
	object.SetDeletionTimestamp(&metav1.Time{Time: now})
}
