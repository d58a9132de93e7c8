package apiserver

import (
	"cmp"
	"fmt"
	"net/http"
	"strings"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/squall/squall/sim/internal/apiserver/jsontree"
	"github.com/squall/squall/sim/trace"
)

// Get returns the stored object, which is shared, or nil if there is none.
func (s *Server) Get(ref trace.Ref) trace.Object {
	if e := s.store.Get(ref); e != nil {
		return e.Object
	}
	return nil
}

// List returns the stored objects of a collection, by namespace and then name.
// With no namespace in ref it spans them all.
func (s *Server) List(ref trace.Ref) []trace.Object {
	ref.Name = ""
	entries := s.store.List(ref)
	objects := make([]trace.Object, len(entries))
	for i, e := range entries {
		objects[i] = e.Object
	}
	return objects
}

// Resource maps a kind to the collection that stores it.
func (s *Server) Resource(kind schema.GroupKind) (ref trace.Ref, namespaced, ok bool) {
	res := s.catalog.homes[kind]
	if res == nil {
		return trace.Ref{}, false, false
	}
	return res.ref("", ""), res.Namespaced, true
}

// Create takes over an object and stores it in ref's collection. The object may
// be unstructured, in any served version. One with no namespace goes into ref's,
// or else the default one.
func (s *Server) Create(actor string, ref trace.Ref, object trace.Object) (trace.Object, error) {
	w, object, again, err := s.directWrite(actor, ref, "", object)
	if err != nil {
		return nil, err
	}
	return objectOf(w.createSent(object, again))
}

// Update takes over an object and writes it or one of its subresources: "status",
// a pod's "binding", which takes spec.nodeName, or a namespace's "finalize".
func (s *Server) Update(actor string, ref trace.Ref, subresource string, object trace.Object) (trace.Object, error) {
	w, object, again, err := s.directWrite(actor, ref, subresource, object)
	if err != nil {
		return nil, err
	}
	switch {
	case subresource != "" && !w.res.has(subresource):
		return nil, generic(http.StatusNotFound)
	case subresource == "binding":
		err := w.bind(&corev1.Binding{
			ObjectMeta: metav1.ObjectMeta{Namespace: w.namespace, Name: w.name, UID: object.GetUID()},
			Target:     corev1.ObjectReference{Kind: "Node", Name: object.(*corev1.Pod).Spec.NodeName},
		})
		return objectOf(s.store.Get(w.ref()), err)
	case subresource != "" && subresource != "status" && subresource != "finalize":
		return nil, s.unmodelled(fmt.Sprintf("the subresource %s/%s in process", w.res.groupResource(), subresource))
	}
	e, _, err := w.update(w.replacement(object, again))
	return objectOf(e, err)
}

// Delete deletes an object, or starts to if it has finalizers or a grace period.
func (s *Server) Delete(actor string, ref trace.Ref, options metav1.DeleteOptions) error {
	res := s.catalog.stored[schema.GroupResource{Group: ref.Group, Resource: ref.Resource}]
	if res == nil {
		return generic(http.StatusNotFound)
	}
	w := &write{server: s, actor: actor, res: res, namespace: ref.Namespace, name: ref.Name}
	_, _, err := w.delete(options)
	return err
}

// Evict deletes a pod if its disruption budget allows, and returns a 429 if not.
func (s *Server) Evict(actor string, pod trace.Ref) error {
	w := &write{server: s, actor: actor, res: s.catalog.stored[pods], namespace: pod.Namespace, name: pod.Name, subresource: "eviction"}
	return w.evict(&policyv1.Eviction{ObjectMeta: metav1.ObjectMeta{Namespace: pod.Namespace, Name: pod.Name}})
}

// ProgramOf names the real program that an in-process writer is a part of. That is its field manager.
func ProgramOf(actor string) string {
	switch actor[strings.LastIndexByte(actor, '-')+1:] {
	case "scheduler":
		return "kube-scheduler"
	case "provisioner":
		return "csi-provisioner"
	case "controller", "collector", "binder", "publisher":
		return "kube-controller-manager"
	}
	return actor
}

func objectOf(e *entry, err error) (trace.Object, error) {
	if err != nil {
		return nil, err
	}
	return e.Object, nil
}

// directWrite does for an object in hand what decoding does for a body.
func (s *Server) directWrite(actor string, ref trace.Ref, subresource string, object trace.Object) (*write, trace.Object, source, error) {
	res := s.catalog.stored[schema.GroupResource{Group: ref.Group, Resource: ref.Resource}]
	if res == nil {
		return nil, nil, nil, generic(http.StatusNotFound)
	}
	kind := object.GetObjectKind().GroupVersionKind()
	if version := s.catalog.byKind[kind]; version != nil && version.storage == res && (version == res || version.custom == nil || version.custom.Served) {
		res = version
	}
	d := &decoded{form: res, object: object}
	if u, ok := object.(*unstructured.Unstructured); ok {
		if d.err = jsontree.Settle(u.Object); d.err == nil {
			d = res.decodeMap(u.Object)
		}
	} else if sameType(object, res.New()) {
		d.complete()
	} else {
		d.err = fmt.Errorf("the object is a %T", object)
	}
	if d.err != nil {
		return nil, nil, nil, res.unreadable(d.err)
	}
	w := &write{server: s, actor: actor, manager: ProgramOf(actor), res: res, name: object.GetName(), subresource: subresource}
	if res.Namespaced {
		w.namespace = cmp.Or(object.GetNamespace(), ref.Namespace, metav1.NamespaceDefault)
	}
	d.object.SetNamespace(w.namespace)
	// A create changes the object deeply, and an update only replaces its parts,
	// so the second can do without a deep copy.
	var sent trace.Object
	if subresource == "" {
		sent = deepCopy(d.object)
	} else {
		sent = shallowCopy(d.object)
	}
	return w, d.object, func(trace.Object) (trace.Object, error) { return deepCopy(sent), nil }, nil
}
