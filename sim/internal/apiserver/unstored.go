package apiserver

import (
	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/squall/squall/sim/trace"
)

// subresource describes a subresource, whichever kind has it.
type subresource struct {
	verbs []string
	// form is the kind that is sent and returned, if it is not the object's own.
	form     *resource
	modelled bool
}

var (
	editVerbs   = []string{"get", "patch", "update"}
	createVerb  = []string{"create"}
	streamVerbs = []string{"create", "get"}

	scaleForm    = formOf(autoscalingv1.SchemeGroupVersion.WithKind("Scale"), "scale", func() trace.Object { return &autoscalingv1.Scale{} })
	bindingForm  = formOf(corev1.SchemeGroupVersion.WithKind("Binding"), "bindings", func() trace.Object { return &corev1.Binding{} })
	evictionForm = formOf(policyv1.SchemeGroupVersion.WithKind("Eviction"), "evictions", func() trace.Object { return &policyv1.Eviction{} })

	subresources = map[string]subresource{
		"status":      {verbs: editVerbs, modelled: true},
		"scale":       {verbs: editVerbs, form: scaleForm, modelled: true},
		"finalize":    {verbs: []string{"update"}, modelled: true},
		"binding":     {verbs: createVerb, form: bindingForm, modelled: true},
		"eviction":    {verbs: createVerb, form: evictionForm, modelled: true},
		"log":         {verbs: []string{"get"}},
		"token":       {verbs: createVerb, form: tokenForm, modelled: true},
		"attach":      {verbs: streamVerbs, form: formOf(corev1.SchemeGroupVersion.WithKind("PodAttachOptions"), "attach", nil)},
		"exec":        {verbs: streamVerbs, form: formOf(corev1.SchemeGroupVersion.WithKind("PodExecOptions"), "exec", nil)},
		"portforward": {verbs: streamVerbs, form: formOf(corev1.SchemeGroupVersion.WithKind("PodPortForwardOptions"), "portforward", nil)},
		"proxy":       {verbs: []string{"create", "delete", "get", "patch", "update"}},
	}
)

func subresourceOf(name string) subresource {
	if sub, ok := subresources[name]; ok {
		return sub
	}
	return subresource{verbs: editVerbs}
}

// unstoredResources are served by the real server and not kept by this one. The
// unmodelled ones are in discovery too, so that a client's use of them is seen.
func unstoredResources() []*resource {
	authn, authz := authenticationv1.SchemeGroupVersion, authorizationv1.SchemeGroupVersion
	bindings := question[corev1.Binding](corev1.SchemeGroupVersion, "Binding", "bindings", nil)
	bindings.answer = func(w *write, object trace.Object) (trace.Object, error) {
		w.res, w.name, w.subresource = w.server.catalog.stored[pods], object.GetName(), "binding"
		return nil, w.bind(object.(*corev1.Binding))
	}
	local := question(authz, "LocalSubjectAccessReview", "localsubjectaccessreviews", reviewLocalAccess)
	bindings.Namespaced, local.Namespaced = true, true
	components := formOf(corev1.SchemeGroupVersion.WithKind("ComponentStatus"), "componentstatuses", nil)
	components.verbs, components.ShortNames = []string{"get", "list"}, []string{"cs"}
	services := formOf(schema.GroupVersionKind{Group: "apiregistration.k8s.io", Version: "v1", Kind: "APIService"}, "apiservices", nil)
	services.Categories, services.Subresources = []string{"api-extensions"}, []string{"status"}
	return []*resource{
		bindings, local, components, services,
		question(authn, "TokenReview", "tokenreviews", reviewToken),
		question(authn, "SelfSubjectReview", "selfsubjectreviews",
			func(w *write, r *authenticationv1.SelfSubjectReview) { r.Status.UserInfo = w.userInfo() }),
		question(authz, "SubjectAccessReview", "subjectaccessreviews", reviewAccess),
		question(authz, "SelfSubjectAccessReview", "selfsubjectaccessreviews", reviewOwnAccess),
		question(authz, "SelfSubjectRulesReview", "selfsubjectrulesreviews", reviewOwnRules),
	}
}

// question describes a kind whose create is a question. With no fill, the kind is unmodelled.
func question[T any, P interface {
	*T
	trace.Object
}](version schema.GroupVersion, kind, name string, fill func(w *write, review P)) *resource {
	r := formOf(version.WithKind(kind), name, func() trace.Object { return P(new(T)) })
	r.verbs = createVerb
	if fill != nil {
		r.answer = func(w *write, object trace.Object) (trace.Object, error) {
			fill(w, object.(P))
			return object, nil
		}
	}
	return r
}
