package trace

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
)

// Object is a stored Kubernetes object. Built-in kinds have their k8s.io/api
// type, such as *corev1.Pod; custom resources are *unstructured.Unstructured.
type Object interface {
	metav1.Object
	runtime.Object
}

// Ref names an object or, with no Name, a collection.
type Ref struct {
	Group     string `json:"group,omitempty"`
	Resource  string `json:"resource,omitempty"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name,omitempty"`
}

// String gives the short form used in stories: pods/web-0, with the namespace
// in between unless it is "default". A collection in a namespace is "pods in team-a".
func (r Ref) String() string {
	s := r.Resource
	if r.Namespace != "" && r.Namespace != metav1.NamespaceDefault {
		if r.Name == "" {
			return s + " in " + r.Namespace
		}
		s += "/" + r.Namespace
	}
	if r.Name != "" {
		s += "/" + r.Name
	}
	return s
}

// Version names one state of one object. The write that made it holds the
// object itself.
type Version struct {
	Ref
	UID types.UID `json:"uid,omitempty"`
	// Revision is the object's resourceVersion. One counter serves all kinds.
	Revision int64 `json:"revision,omitempty"`
}
