package apiserver

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/squall/squall/sim/internal/kinds"
	"github.com/squall/squall/sim/internal/quota"
	"github.com/squall/squall/sim/trace"
)

var namespaces = schema.GroupResource{Resource: "namespaces"}

func namespaceRef(name string) trace.Ref { return trace.Ref{Resource: namespaces.Resource, Name: name} }

func (s *Server) createSystemNamespaces() {
	for _, name := range []string{metav1.NamespaceDefault, corev1.NamespaceNodeLease, metav1.NamespacePublic, metav1.NamespaceSystem} {
		res := s.catalog.stored[namespaces]
		namespace := res.empty().(*corev1.Namespace)
		namespace.Name, namespace.Labels = name, map[string]string{corev1.LabelMetadataName: name}
		namespace.Spec.Finalizers, namespace.Status.Phase = []corev1.FinalizerName{corev1.FinalizerKubernetes}, corev1.NamespaceActive
		s.stamp(res, namespace)
		s.put(Actor, res, namespace, nil)
	}
}

func (w *write) protectSystemNamespace() error {
	if w.res.home == namespaces && (w.name == metav1.NamespaceDefault || w.name == metav1.NamespaceSystem || w.name == metav1.NamespacePublic) {
		return apierrors.NewForbidden(namespaces, w.name, errors.New("this namespace may not be deleted"))
	}
	return nil
}

// admitCreate runs the real server's default admission plugins on a new object.
func (w *write) admitCreate(object trace.Object) error {
	if w.res.custom != nil {
		if e := w.server.store.Get(definitionRef(w.res.definition.Name())); e == nil || e.Object.GetDeletionTimestamp() != nil {
			err := apierrors.NewMethodNotSupported(w.res.groupResource(), "create")
			err.ErrStatus.Code, err.ErrStatus.Reason = http.StatusForbidden, metav1.StatusReasonForbidden
			err.ErrStatus.Message = "create not allowed while custom resource definition is terminating"
			return err
		}
	}
	if err := w.admitToNamespace(object); err != nil {
		return err
	}
	if pod, ok := object.(*corev1.Pod); ok && w.server.options.MutatePod != nil {
		w.server.options.MutatePod(w.namespace, pod)
	}
	return w.admitBuiltIn(object, nil)
}

// admitToNamespace refuses new content for a namespace that is missing or ending.
func (w *write) admitToNamespace(object trace.Object) error {
	if w.namespace == "" {
		return nil
	}
	e := w.server.store.Get(namespaceRef(w.namespace))
	if e == nil {
		return apierrors.NewNotFound(namespaces, w.namespace)
	}
	if e.Object.(*corev1.Namespace).Status.Phase != corev1.NamespaceTerminating {
		return nil
	}
	err := w.forbidden(object, fmt.Errorf("unable to create new content in namespace %s because it is being terminated", w.namespace))
	err.ErrStatus.Details.Causes = []metav1.StatusCause{{
		Type: corev1.NamespaceTerminatingCause, Message: fmt.Sprintf("namespace %s is being terminated", w.namespace), Field: "metadata.namespace",
	}}
	return err
}

// admitBuiltIn runs a kind's own admission. old is nil on a create.
func (w *write) admitBuiltIn(object, old trace.Object) error {
	if err := w.admitAccess(object, old); err != nil {
		return err
	}
	if w.res.Admit == nil || w.subresource != "" {
		return nil
	}
	var err error
	if pod, ok := object.(*corev1.Pod); ok && old == nil && w.server.options.ServiceAccounts {
		err = kinds.AdmitServiceAccount(pod, w.server, w.presumesAccount)
	}
	if err = cmp.Or(err, w.res.Admit(object, old, w.server)); err != nil {
		return w.forbidden(object, err)
	}
	return nil
}

// presumesAccount is true of a name that a custom resource's spec gives. Samples often
// name an account that their user is to supply, and the operator is not at fault for that.
func (w *write) presumesAccount(name string) bool {
	s := w.server
	for _, res := range s.catalog.ordered {
		if res.custom == nil {
			continue
		}
		collection := res.ref("", "")
		if res.Namespaced {
			collection.Namespace = w.namespace
		}
		if slices.ContainsFunc(s.List(collection), func(o trace.Object) bool { return mentions(content(o)["spec"], name) }) {
			if s.options.OnNote != nil {
				s.options.OnNote(fmt.Sprintf("the ServiceAccount %s/%s is named by one of the %s, and is taken to exist; a real cluster refuses its pods until it does", w.namespace, name, res.Resource))
			}
			return true
		}
	}
	return false
}

func mentions(value any, text string) bool {
	switch value := value.(type) {
	case map[string]any:
		return mentions(slices.Collect(maps.Values(value)), text)
	case []any:
		return slices.ContainsFunc(value, func(item any) bool { return mentions(item, text) })
	}
	return value == text
}

// mutateWhole calls the mutating webhooks. What they add, such as a sidecar, goes
// through the built-in plugins too.
func (w *write) mutateWhole(r review) (trace.Object, error) {
	object, err := w.mutate(r)
	if err != nil || object == r.object {
		return object, err
	}
	return object, w.admitBuiltIn(object, r.old)
}

// approveWhole is all the admission that a valid object has still to pass. Quota comes last.
func (w *write) approveWhole(r review) error {
	whole := w.subresource == ""
	if whole && w.res.Approve != nil {
		if err := w.res.Approve(r.object, r.old, w.server); err != nil {
			return w.forbidden(r.object, err)
		}
	}
	if err := w.approve(r); err != nil || !whole || w.namespace == "" {
		return err
	}
	// The real server charges before it looks for an object of the same name.
	if err := quota.Admit(w.res.home, r.object, r.old, w.server.List); err != nil {
		return w.forbidden(r.object, err)
	}
	return nil
}

func (w *write) forbidden(object trace.Object, why error) *apierrors.StatusError {
	return apierrors.NewForbidden(w.res.groupResource(), cmp.Or(object.GetName(), object.GetGenerateName(), "Unknown"), why)
}
