package apiserver

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/squall/squall/sim/internal/kinds"
	"github.com/squall/squall/sim/trace"
)

// viewsOf describes the built-in kinds that are second forms of stored ones.
func viewsOf(stored []*resource) []*resource {
	var views []*resource
	for _, view := range kinds.Views() {
		r := newResource(view.Kind)
		r.storage = stored[slices.IndexFunc(stored, func(s *resource) bool { return s.GroupVersionKind == view.Stored.GroupVersionKind })]
		r.home, r.toStored, r.fromStored = r.storage.home, view.ToStored, view.FromStored
		views = append(views, r)
	}
	return views
}

// view returns an entry's object in the given form. It may be shared.
func (s *Server) view(e *entry, form *resource) (trace.Object, error) {
	return s.convert(e.Object, e.Annex.form, form)
}

// convert returns an object in another version, and leaves the given one as it is.
func (s *Server) convert(object trace.Object, from, to *resource) (trace.Object, error) {
	if from.sameForm(to) {
		return object, nil
	}
	if to.custom == nil {
		if from.toStored != nil {
			object = from.toStored(object)
		}
		if to.fromStored != nil {
			object = to.fromStored(object)
		}
		object.GetObjectKind().SetGroupVersionKind(to.GroupVersionKind)
		return object, nil
	}
	converted := deepCopy(object).(*unstructured.Unstructured)
	if from.Version != to.Version && to.definition.Object.Spec.Conversion.Strategy == apiextensionsv1.WebhookConverter {
		if err := s.convertByWebhook(converted, to); err != nil {
			return nil, err
		}
	}
	converted.SetGroupVersionKind(to.GroupVersionKind)
	if _, err := to.custom.Prune(converted.Object); err != nil {
		return nil, err
	}
	// Defaults are applied as an object is read from storage, in that version alone.
	if to.custom.Storage {
		to.custom.Default(converted.Object)
	}
	return converted, nil
}

// convertByWebhook changes an object in place. Of its metadata, the webhook may
// set only labels and annotations.
func (s *Server) convertByWebhook(object *unstructured.Unstructured, to *resource) error {
	config := to.definition.Object.Spec.Conversion.Webhook.ClientConfig
	var servicePath *string
	if config.Service != nil {
		servicePath = config.Service.Path
	}
	request := &apiextensionsv1.ConversionRequest{
		UID: s.newUID(trace.Ref{}), DesiredAPIVersion: to.GroupVersion().String(), Objects: []runtime.RawExtension{{Object: object}},
	}
	body, err := json.Marshal(apiextensionsv1.ConversionReview{
		TypeMeta: metav1.TypeMeta{APIVersion: apiextensionsv1.SchemeGroupVersion.String(), Kind: "ConversionReview"}, Request: request,
	})
	var answer apiextensionsv1.ConversionReview
	if err == nil {
		err = s.post(to.definition.Name(), webhookPath(config.URL, servicePath), body, &answer)
	}
	if errors.Is(err, ErrNoHandler) {
		return s.unmodelled(fmt.Sprintf("the conversion webhook of %s, which has no handler", to.definition.Name()))
	}
	converted := &unstructured.Unstructured{}
	if err == nil {
		err = readConversion(request, answer.Response, converted)
	}
	if err != nil {
		return fmt.Errorf("conversion webhook for %s failed: %s", object.GroupVersionKind(), err.Error())
	}
	labels, annotations := converted.GetLabels(), converted.GetAnnotations()
	converted.Object["metadata"] = object.Object["metadata"]
	converted.SetLabels(labels)
	converted.SetAnnotations(annotations)
	object.Object = converted.Object
	return nil
}

func readConversion(request *apiextensionsv1.ConversionRequest, response *apiextensionsv1.ConversionResponse, into *unstructured.Unstructured) error {
	switch {
	case response == nil:
		return errors.New("no response provided")
	case response.Result.Status != metav1.StatusSuccess:
		return errors.New(response.Result.Message)
	case response.UID != request.UID:
		return fmt.Errorf("expected response.uid=%q, got %q", request.UID, response.UID)
	case len(response.ConvertedObjects) != 1:
		return fmt.Errorf("returned %d objects, expected 1", len(response.ConvertedObjects))
	}
	if err := into.UnmarshalJSON(response.ConvertedObjects[0].Raw); err != nil {
		return err
	}
	if into.GetAPIVersion() != request.DesiredAPIVersion {
		return fmt.Errorf("invalid groupVersion (expected %s, received %s)", request.DesiredAPIVersion, into.GetAPIVersion())
	}
	return nil
}
