package remote

import (
	"cmp"
	"encoding/json"
	"net/http"
	"net/url"
	"path"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/squall/squall/sim/internal/apiserver"
	"github.com/squall/squall/sim/trace"
)

// admissionLag is allowed for the real server to take up a webhook, which it does not announce.
const admissionLag = 500 * time.Millisecond

// address is where a direct write goes.
type address struct {
	trace.Ref
	version     schema.GroupVersion
	subresource string
}

func (a address) path() string {
	root := "/apis/" + a.version.Group
	if a.version.Group == "" {
		root = "/api"
	}
	if a.Namespace == "" {
		return path.Join(root, a.version.Version, a.Resource, a.Name, a.subresource)
	}
	return path.Join(root, a.version.Version, "namespaces", a.Namespace, a.Resource, a.Name, a.subresource)
}

func groupResource(ref trace.Ref) schema.GroupResource {
	return schema.GroupResource{Group: ref.Group, Resource: ref.Resource}
}

// addressOf also gives the object its kind, which a typed one may lack.
func (s *Server) addressOf(ref trace.Ref, object trace.Object) address {
	types, _ := builtIn()
	if kinds, _, err := types.ObjectKinds(object); err == nil {
		object.GetObjectKind().SetGroupVersionKind(kinds[0])
	}
	kind := object.GetObjectKind().GroupVersionKind()
	if _, namespaced, _ := s.Resource(kind.GroupKind()); namespaced {
		ref.Namespace = cmp.Or(object.GetNamespace(), ref.Namespace, metav1.NamespaceDefault)
	} else {
		ref.Namespace = ""
	}
	ref.Name = object.GetName()
	return address{Ref: ref, version: kind.GroupVersion()}
}

// Create takes over an object and stores it in ref's collection.
func (s *Server) Create(actor string, ref trace.Ref, object trace.Object) (trace.Object, error) {
	to := s.addressOf(ref, object)
	to.Name = ""
	object, err := s.webhooks.redirected(ref, object)
	if err != nil {
		return nil, err
	}
	created, err := s.write(actor, http.MethodPost, to, object)
	if err == nil && configuresWebhooks(ref) {
		time.Sleep(admissionLag)
	}
	if err == nil && ref.Resource == definitions.Resource {
		return s.awaitServed(created.GetName())
	}
	return created, err
}

// Update writes the object or one of its subresources: "status", a pod's "binding",
// which takes spec.nodeName, or a namespace's "finalize".
func (s *Server) Update(actor string, ref trace.Ref, subresource string, object trace.Object) (trace.Object, error) {
	to := s.addressOf(ref, object)
	to.subresource = subresource
	if pod, ok := object.(*corev1.Pod); ok && subresource == "binding" {
		return s.write(actor, http.MethodPost, to, &corev1.Binding{
			ObjectMeta: metav1.ObjectMeta{Namespace: pod.Namespace, Name: pod.Name, UID: pod.UID},
			Target:     corev1.ObjectReference{Kind: "Node", Name: pod.Spec.NodeName},
		})
	}
	object, err := s.webhooks.redirected(ref, object)
	if err != nil {
		return nil, err
	}
	return s.write(actor, http.MethodPut, to, object)
}

// Delete deletes an object, or starts to if it has finalizers or a grace period.
func (s *Server) Delete(actor string, ref trace.Ref, options metav1.DeleteOptions) error {
	object := s.Get(ref)
	if object == nil {
		return apierrors.NewNotFound(groupResource(ref), ref.Name)
	}
	_, err := s.write(actor, http.MethodDelete, address{Ref: ref, version: object.GetObjectKind().GroupVersionKind().GroupVersion()}, &options)
	return err
}

// Evict deletes a pod if its disruption budget allows, and returns a 429 if not.
func (s *Server) Evict(actor string, pod trace.Ref) error {
	_, err := s.write(actor, http.MethodPost, address{pod, corev1.SchemeGroupVersion, "eviction"}, &policyv1.Eviction{
		TypeMeta:   metav1.TypeMeta{APIVersion: policyv1.SchemeGroupVersion.String(), Kind: "Eviction"},
		ObjectMeta: metav1.ObjectMeta{Namespace: pod.Namespace, Name: pod.Name},
	})
	return err
}

func (s *Server) write(actor, method string, to address, object runtime.Object) (trace.Object, error) {
	body, err := json.Marshal(object)
	if err != nil {
		return nil, err
	}
	sent := &http.Request{Method: method, URL: &url.URL{Path: to.path()}, Header: http.Header{
		"Content-Type": {runtime.ContentTypeJSON}, "Accept": {runtime.ContentTypeJSON}, "User-Agent": {apiserver.ProgramOf(actor)},
	}}
	request := s.Parse(sent, body)
	request.Actor = actor
	reply, _, written := s.forward(request, sent, body)
	if reply.Status != nil {
		return nil, &apierrors.StatusError{ErrStatus: *reply.Status}
	}
	// An update that changes nothing writes nothing.
	return cmp.Or(written, s.Get(to.Ref)), nil
}
