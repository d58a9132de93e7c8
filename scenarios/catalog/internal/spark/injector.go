package spark

import (
	"encoding/json"
	"net/http"

	admissionv1 "k8s.io/api/admission/v1"
	corev1 "k8s.io/api/core/v1"
)

// injectLabel asks for an init container that Spark knows nothing of, as a service mesh adds.
const injectLabel = "example.com/inject-init"

const injectorConfiguration = `
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata: {name: init-injector}
webhooks:
  - name: init.example.com
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Fail
    clientConfig:
      service: {namespace: kube-system, name: init-injector, path: /inject-init}
    objectSelector:
      matchLabels: {` + injectLabel + `: "true"}
    rules:
      - {apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}
`

func injectorWebhooks() map[string]http.Handler {
	return map[string]http.Handler{"/inject-init": http.HandlerFunc(injectInit)}
}

func injectInit(w http.ResponseWriter, r *http.Request) {
	var review admissionv1.AdmissionReview
	var pod corev1.Pod
	if json.NewDecoder(r.Body).Decode(&review) != nil || review.Request == nil || json.Unmarshal(review.Request.Object.Raw, &pod) != nil {
		http.Error(w, "want an AdmissionReview of a pod", http.StatusBadRequest)
		return
	}
	const injected = `{"name": "injected", "image": "example.com/fetch-secrets:1"}`
	patch := `[{"op": "add", "path": "/spec/initContainers", "value": [` + injected + `]}]`
	if len(pod.Spec.InitContainers) > 0 {
		patch = `[{"op": "add", "path": "/spec/initContainers/0", "value": ` + injected + `}]`
	}
	review.Request, review.Response = nil, &admissionv1.AdmissionResponse{
		UID: review.Request.UID, Allowed: true, Patch: []byte(patch), PatchType: new(admissionv1.PatchTypeJSONPatch),
	}
	_ = json.NewEncoder(w).Encode(review) // The caller reports a broken reply.
}
