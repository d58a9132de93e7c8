package apiserver

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	admissionv1 "k8s.io/api/admission/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

type handler func(path string, request *admissionv1.AdmissionRequest) (*admissionv1.AdmissionResponse, error)

func withHandler(handle handler) func(*Options) {
	return func(o *Options) {
		o.CallWebhook = func(_, path string, body []byte) ([]byte, error) {
			var review admissionv1.AdmissionReview
			err := json.Unmarshal(body, &review)
			if err == nil {
				review.Response, err = handle(path, review.Request)
			}
			if err != nil {
				return nil, err
			}
			review.Response.UID = review.Request.UID
			return json.Marshal(review)
		}
	}
}

// addWebhook registers a webhook for version v1 of a resource, at the path /name.
func (f *fixture) addWebhook(sort, name, resource, extra string) {
	f.do(201, "POST /apis/admissionregistration.k8s.io/v1/"+sort+"webhookconfigurations", fmt.Sprintf(`
metadata: {name: %s}
webhooks:
- {name: %[1]s.test.example, sideEffects: None, admissionReviewVersions: [v1], clientConfig: {service: {namespace: ns, name: s, path: /%[1]s}},
   rules: [{operations: ["*"], apiGroups: ["*"], apiVersions: [v1], resources: [%s]}], %s}`, name, resource, extra))
}

func TestWebhooksMutateThenValidate(t *testing.T) {
	var calls []string
	f := newFixture(t, withHandler(func(path string, r *admissionv1.AdmissionRequest) (*admissionv1.AdmissionResponse, error) {
		calls = append(calls, fmt.Sprint(path, " ", r.Operation, " ", r.Kind.Version))
		switch {
		case path == "/b":
			return &admissionv1.AdmissionResponse{Allowed: true, Patch: []byte(`[{"op":"add","path":"/spec/colour","value":"blue"}]`)}, nil
		case r.Operation == admissionv1.Delete:
			return &admissionv1.AdmissionResponse{Result: &metav1.Status{Code: 403, Message: "keep it"}}, nil
		}
		return &admissionv1.AdmissionResponse{Allowed: path == "/a" || at(parseObject(r.Object.Raw), "spec.colour") == "blue"}, nil
	}))
	f.addWebhook("mutating", "b", "widgets", "")
	f.addWebhook("mutating", "a", "widgets", "reinvocationPolicy: IfNeeded")
	f.addWebhook("validating", "c", "widgets", "")
	f.addWebhook("validating", "exact", "widgets", "matchPolicy: Exact")
	f.addWebhook("validating", "status", "widgets/status", "")
	f.addWebhook("validating", "labelled", "widgets", "objectSelector: {matchLabels: {a: b}}")
	f.addWebhook("validating", "elsewhere", "widgets", "namespaceSelector: {matchLabels: {a: b}}")
	inV2 := strings.Replace(widgets, "v1", "v2", 1)
	created := f.do(201, "POST "+inV2, strings.Replace(widgetYAML, "v1", "v2", 1))
	require.Equal(t, []string{"blue", "test.example/v2"}, []string{at(created, "spec.colour"), created.GetAPIVersion()})
	require.Equal(t, []string{"/a CREATE v1", "/b CREATE v1", "/a CREATE v1", "/c CREATE v1"}, calls)
	require.Equal(t, `admission webhook "a.test.example" denied the request: keep it`, at(f.do(403, "DELETE "+inV2+"/w", ""), "message"))
}

func TestWebhookFailures(t *testing.T) {
	for _, c := range []struct {
		policy           string
		err              error
		code, unmodelled int
	}{{"Fail", errors.New("down"), 500, 0}, {"Ignore", errors.New("down"), 201, 0}, {"Ignore", ErrNoHandler, 501, 1}} {
		f := newFixture(t, withHandler(func(string, *admissionv1.AdmissionRequest) (*admissionv1.AdmissionResponse, error) { return nil, c.err }))
		f.addWebhook("validating", "a", "configmaps", "failurePolicy: "+c.policy)
		f.do(c.code, "POST "+configMaps, `{metadata: {name: a}}`)
		require.Len(t, f.unmodelled, c.unmodelled)
	}
}

func TestWritesDuringAWebhookAreNotLost(t *testing.T) {
	var meanwhile func()
	f := newFixture(t, withHandler(func(string, *admissionv1.AdmissionRequest) (*admissionv1.AdmissionResponse, error) {
		if run := meanwhile; run != nil {
			meanwhile = nil
			run()
		}
		return &admissionv1.AdmissionResponse{Allowed: true}, nil
	}))
	f.addWebhook("validating", "a", "configmaps", "")
	patch := "PATCH " + configMaps + "/a " + mergePatch

	meanwhile = func() { f.addConfigMaps("a") }
	f.do(409, "POST "+configMaps, `{metadata: {name: a}}`)
	meanwhile = func() { f.do(200, patch, `{data: {first: x}}`) }
	both := f.do(200, patch, `{data: {second: x}}`)
	require.Len(t, both.Object["data"], 2)
	meanwhile = func() { f.do(200, patch, `{data: {third: x}}`) }
	f.do(409, "PUT "+configMaps+"/a", fmt.Sprintf(`{metadata: {name: a, resourceVersion: %q}}`, both.GetResourceVersion()))
	meanwhile = func() { f.do(200, patch, `{metadata: {finalizers: [a/b]}}`) }
	require.NotNil(t, f.do(200, "DELETE "+configMaps+"/a", "").GetDeletionTimestamp())
}

func TestConversionWebhook(t *testing.T) {
	converting := strings.Replace(widgetCRD, "  scope:",
		"  conversion: {strategy: Webhook, webhook: {conversionReviewVersions: [v1], clientConfig: {url: 'https://127.0.0.1/convert'}}}\n  scope:", 1)
	definition, err := LoadCRD(toJSON(t, converting))
	require.NoError(t, err)
	f := newFixture(t, func(o *Options) {
		o.CRDs = []*CRD{definition}
		o.CallWebhook = func(name, path string, body []byte) ([]byte, error) {
			require.Equal(t, "widgets.test.example /convert", name+" "+path)
			var review apiextensionsv1.ConversionReview
			require.NoError(t, json.Unmarshal(body, &review))
			object := parseObject(review.Request.Objects[0].Raw)
			object.SetAPIVersion(review.Request.DesiredAPIVersion)
			object.Object["spec"] = map[string]any{"size": 7, "unknown": true}
			review.Response = &apiextensionsv1.ConversionResponse{
				UID: review.Request.UID, Result: metav1.Status{Status: metav1.StatusSuccess}, ConvertedObjects: []runtime.RawExtension{{Object: object}},
			}
			return json.Marshal(review)
		}
	})
	f.do(201, "POST "+widgets, widgetYAML)
	require.Equal(t, "map[size:7]", at(f.do(200, "GET "+strings.Replace(widgets, "v1", "v2", 1)+"/w", ""), "spec"))
	require.Equal(t, "2", at(f.do(200, "GET "+widgets+"/w", ""), "spec.size"))
}
