package apiserver

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	admissionv1 "k8s.io/api/admission/v1"
	registrationv1 "k8s.io/api/admissionregistration/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/squall/squall/sim/trace"
)

// review is a write as admission webhooks see it.
type review struct {
	operation admissionv1.Operation
	// form is the kind of the objects, if it is not the write's resource.
	form *resource
	// object is nil for a delete, and old for a create.
	object, old   trace.Object
	deleteOptions *metav1.DeleteOptions
}

// review calls the mutating webhooks and then the validating ones.
func (w *write) review(r review) (object trace.Object, err error) {
	if r.object, err = w.mutate(r); err != nil {
		return nil, err
	}
	return r.object, w.approve(r)
}

// mutate calls the mutating webhooks in order, and returns the object they leave.
func (w *write) mutate(r review) (trace.Object, error) {
	hooks := w.server.mutatingWebhooks()
	// again marks the webhooks that have not seen the object's latest change.
	called, again := make([]bool, len(hooks)), make([]bool, len(hooks))
	for pass := range 2 {
		for i, hook := range hooks {
			if pass == 1 && (!again[i] || !hook.reinvoke) {
				continue
			}
			object, matched, err := w.callWebhook(hook, r)
			if err != nil {
				return nil, err
			}
			if object != nil && !sameBytes(object, r.object) {
				r.object = object
				copy(again, called)
			}
			called[i], again[i] = matched, false
		}
	}
	return r.object, nil
}

// approve calls every validating webhook, and returns the first refusal.
func (w *write) approve(r review) error {
	w.reportPolicies(r)
	var first error
	for _, hook := range w.server.validatingWebhooks() {
		if _, _, err := w.callWebhook(hook, r); first == nil {
			first = err
		}
	}
	return first
}

// callWebhook returns the object as the webhook patched it, or nil if it did not.
func (w *write) callWebhook(hook webhook, r review) (patched trace.Object, matched bool, err error) {
	version := w.match(hook, r)
	if version == nil {
		return nil, false, nil
	}
	if len(hook.MatchConditions) > 0 {
		return nil, true, w.server.unmodelled(fmt.Sprintf("the matchConditions of the webhook %s", hook.Name))
	}
	from, to := cmp.Or(r.form, w.res), cmp.Or(r.form, version)
	request, err := w.admissionRequest(r, version, from, to)
	if err != nil {
		return nil, true, err
	}
	response, err := w.server.askWebhook(hook, request)
	switch {
	case errors.Is(err, ErrNoHandler):
		return nil, true, w.server.unmodelled(fmt.Sprintf("the webhook %s, which has no handler", hook.Name))
	case err != nil && hook.FailurePolicy != nil && *hook.FailurePolicy == registrationv1.Ignore:
		return nil, true, nil
	case err != nil:
		return nil, true, apierrors.NewInternalError(fmt.Errorf("failed calling webhook %q: %w", hook.Name, err))
	}
	for _, text := range response.Warnings {
		w.warn(text)
	}
	if !response.Allowed {
		return nil, true, denial(hook.Name, response.Result)
	}
	if patched, err = to.patchedByWebhook(hook.Name, request.Object.Raw, response.Patch); patched != nil {
		w.untidy = true
		patched, err = w.server.convert(patched, to, from)
	}
	return patched, true, err
}

func (w *write) admissionRequest(r review, version, from, to *resource) (*admissionv1.AdmissionRequest, error) {
	request := &admissionv1.AdmissionRequest{
		UID: w.server.newUID(trace.Ref{}), Operation: r.operation, Name: w.name, Namespace: w.namespace, UserInfo: w.userInfo(), DryRun: &w.dryRun,
		Kind: metav1.GroupVersionKind(to.GroupVersionKind), RequestKind: (*metav1.GroupVersionKind)(&from.GroupVersionKind),
		Resource:        metav1.GroupVersionResource{Group: version.Group, Version: version.Version, Resource: version.Resource},
		RequestResource: &metav1.GroupVersionResource{Group: w.res.Group, Version: w.res.Version, Resource: w.res.Resource},
		SubResource:     w.subresource, RequestSubResource: w.subresource,
		Options: runtime.RawExtension{Object: w.optionsOf(r)},
	}
	if w.res.home == namespaces && r.operation != admissionv1.Create {
		request.Namespace = w.name
	}
	encode := func(object trace.Object) (data []byte, err error) {
		if object == nil {
			return nil, nil
		}
		if object, err = w.server.convert(object, from, to); err != nil {
			return nil, err
		}
		return plainJSON.marshal(object)
	}
	var err error
	if request.Object.Raw, err = encode(r.object); err == nil {
		request.OldObject.Raw, err = encode(r.old)
	}
	return request, err
}

func (w *write) optionsOf(r review) runtime.Object {
	var dryRun []string
	if w.dryRun {
		dryRun = []string{metav1.DryRunAll}
	}
	kind := func(name string) metav1.TypeMeta {
		return metav1.TypeMeta{APIVersion: metav1.SchemeGroupVersion.String(), Kind: name}
	}
	switch r.operation {
	case admissionv1.Create:
		return &metav1.CreateOptions{TypeMeta: kind("CreateOptions"), DryRun: dryRun, FieldValidation: w.fieldValidation}
	case admissionv1.Update:
		return &metav1.UpdateOptions{TypeMeta: kind("UpdateOptions"), DryRun: dryRun, FieldValidation: w.fieldValidation}
	}
	options := *r.deleteOptions
	options.TypeMeta = kind("DeleteOptions")
	return &options
}

func (s *Server) askWebhook(hook webhook, request *admissionv1.AdmissionRequest) (*admissionv1.AdmissionResponse, error) {
	body, err := json.Marshal(admissionv1.AdmissionReview{
		TypeMeta: metav1.TypeMeta{APIVersion: admissionv1.SchemeGroupVersion.String(), Kind: "AdmissionReview"}, Request: request,
	})
	if err != nil {
		return nil, err
	}
	var servicePath *string
	if hook.ClientConfig.Service != nil {
		servicePath = hook.ClientConfig.Service.Path
	}
	var answer admissionv1.AdmissionReview
	if err := s.post(hook.Name, webhookPath(hook.ClientConfig.URL, servicePath), body, &answer); err != nil {
		return nil, fmt.Errorf("failed to call webhook: %w", err)
	}
	switch response := answer.Response; {
	case response == nil:
		return nil, errors.New("received invalid webhook response: webhook response was absent")
	case response.UID != request.UID:
		return nil, fmt.Errorf("received invalid webhook response: expected response.uid=%q, got %q", request.UID, response.UID)
	case len(response.Patch) > 0 && !hook.mutating:
		return nil, errors.New("received invalid webhook response: validating webhook may not return response.patch")
	}
	return answer.Response, nil
}

// post sends a review to the user's handler and decodes the answer.
func (s *Server) post(name, path string, body []byte, answer runtime.Object) error {
	if s.options.CallWebhook == nil {
		return ErrNoHandler
	}
	body, err := s.options.CallWebhook(name, path, body)
	if err != nil {
		return err
	}
	return unmarshal(body, answer)
}

// webhookPath is the path of a client configuration, which has a URL or a Service.
func webhookPath(address, servicePath *string) string {
	if servicePath != nil {
		return cmp.Or(*servicePath, "/")
	}
	if address != nil {
		if parsed, err := url.Parse(*address); err == nil {
			return cmp.Or(parsed.Path, "/")
		}
	}
	return "/"
}

func denial(name string, result *metav1.Status) error {
	var status metav1.Status
	if result != nil {
		status = *result
	}
	status.Status, status.Code = metav1.StatusFailure, max(status.Code, http.StatusBadRequest)
	if why := cmp.Or(status.Message, string(status.Reason)); why != "" {
		status.Message = fmt.Sprintf("admission webhook %q denied the request: %s", name, why)
	} else {
		status.Message = fmt.Sprintf("admission webhook %q denied the request without explanation", name)
	}
	return &apierrors.StatusError{ErrStatus: status}
}

func (r *resource) patchedByWebhook(name string, document, body []byte) (trace.Object, error) {
	if len(body) == 0 {
		return nil, nil
	}
	operations, err := jsonpatch.DecodePatch(body)
	switch {
	case err != nil:
		return nil, apierrors.NewInternalError(err)
	case len(operations) == 0:
		return nil, nil
	case document == nil:
		return nil, apierrors.NewInternalError(fmt.Errorf("admission webhook %q attempted to modify the object, which is not supported for this operation", name))
	}
	if document, err = operations.Apply(document); err != nil {
		return nil, apierrors.NewInternalError(err)
	}
	// As on the real server, unknown fields stay until the object is stored.
	object := r.New()
	if err := unmarshal(document, jsonTarget(object)); err != nil {
		return nil, apierrors.NewInternalError(err)
	}
	object.GetObjectKind().SetGroupVersionKind(r.GroupVersionKind)
	if r.Default != nil {
		r.Default(object)
	}
	return object, nil
}
