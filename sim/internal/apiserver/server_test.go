package apiserver

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/squall/squall/sim/trace"
)

var podRef = trace.Ref{Resource: "pods", Namespace: "default", Name: "p"}

func TestUnmodelledIsLoudAndUnknownIsNot(t *testing.T) {
	f := newFixture(t)
	f.do(404, "GET /apis/unknown.example/v1/things", "")
	f.do(404, "GET /api/v1/things", "")
	f.do(404, "GET "+podsPath+"/p/things", "")
	require.Empty(t, f.unmodelled)
	f.do(501, "GET "+podsPath+"/p/proxy", "")
	f.do(501, "GET /apis/apiregistration.k8s.io/v1/apiservices", "")
	require.Equal(t, []string{"the subresource pods/proxy", "the resource apiservices in apiregistration.k8s.io/v1"}, f.unmodelled)
}

func TestInertKindEarnsOneNote(t *testing.T) {
	f := newFixture(t)
	f.addConfigMaps("a")
	for range 2 {
		f.do(201, "POST /api/v1/namespaces/default/replicationcontrollers", `{metadata: {generateName: q-}, spec: {template: {metadata: {labels: {a: b}}, spec: {containers: [{name: c, image: i}]}}}}`)
	}
	require.Equal(t, []string{"replicationcontrollers are stored, but nothing acts on them"}, f.notes)
}

func TestParseNamesTheCall(t *testing.T) {
	f := newFixture(t)
	f.do(201, "POST "+podsPath, podYAML)
	revision := f.Revision()
	for line, want := range map[string]string{
		"POST " + podsPath:              "create pods/p  map[app:a]",
		"DELETE " + podsPath + "/p":     "delete pods/p  map[app:a]",
		"DELETE " + podsPath:            "deletecollection pods  map[]",
		"PUT " + podsPath + "/p/status": "update pods/p status map[app:a]",
		"GET " + podsPath + "?watch=true&fieldSelector=metadata.name%3Dp": "watch pods/p  map[app:a]",
		"GET /api/v1/watch/pods":            "watch pods  map[]",
		"GET /api/v1/namespaces/ns":         "get namespaces/ns  map[]",
		"GET /api/v1/namespaces/ns/status":  "get namespaces/ns status map[]",
		"GET /api/v1/namespaces/ns/secrets": "list secrets in ns  map[]",
	} {
		r := f.parse(line, podYAML)
		require.Equal(t, want, fmt.Sprintf("%s %s %s %v", r.Verb, r.Ref, r.Subresource, r.Labels))
		require.False(t, r.Discovery)
	}
	require.True(t, f.parse("GET /apis/apps/v1", "").Discovery)
	require.Equal(t, revision, f.Revision())
}

func TestRefuseUsesTheClientsEncoding(t *testing.T) {
	f := newFixture(t)
	for path, media := range map[string]string{podsPath: runtime.ContentTypeProtobuf, widgets: runtime.ContentTypeJSON} {
		r := f.parse("GET "+path, "")
		r.accept = runtime.ContentTypeProtobuf + ", */*"
		response := f.Refuse(r, &apierrors.NewTooManyRequests("busy", 5).ErrStatus)
		require.Equal(t, []any{429, media, ""}, []any{response.Code, response.Header.Get("Content-Type"), response.Header.Get("Retry-After")})
		status, err := runtime.Decode(scheme.Codecs.UniversalDeserializer(), response.Body)
		require.NoError(t, err)
		require.EqualValues(t, 5, status.(*metav1.Status).Details.RetryAfterSeconds)
	}
}

func TestDirectWritesFollowTheSameRules(t *testing.T) {
	f := newFixture(t)
	ref, namespaced, ok := f.Resource(schema.GroupKind{Group: "test.example", Kind: "Widget"})
	require.True(t, ok && namespaced)
	widget, err := f.Create("user", ref, parseObject(toJSON(t, strings.Replace(widgetYAML, "v1", "v2", 1))))
	require.NoError(t, err)
	require.Equal(t, "test.example/v1", content(widget)["apiVersion"], "the stored version comes back")

	_, err = f.Create("user", podRef, &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: "empty"}})
	require.True(t, apierrors.IsInvalid(err), err)
	_, err = f.Create("user", podRef, &corev1.Secret{})
	require.True(t, apierrors.IsBadRequest(err), err)
	created, err := f.Create("user", podRef, parseObject(toJSON(t, strings.Replace(podYAML, "nodeName: n1,", "", 1))))
	require.NoError(t, err)
	pod := created.(*corev1.Pod).DeepCopy()
	pod.Spec.NodeName = "n2"
	bound, err := f.Update("scheduler", podRef, "binding", pod.DeepCopy())
	require.NoError(t, err)
	require.Equal(t, corev1.PodScheduled, bound.(*corev1.Pod).Status.Conditions[0].Type)
	_, err = f.Update("kubelet", podRef, "status", pod)
	require.True(t, apierrors.IsConflict(err), err)
	require.NoError(t, f.Delete("user", podRef, metav1.DeleteOptions{}))
	require.Equal(t, f.clock.Add(seconds(30)), f.Get(podRef).GetDeletionTimestamp().Time)
	require.Nil(t, created.GetDeletionTimestamp(), "an earlier state never changes")
}

func TestEvictionSpendsTheBudget(t *testing.T) {
	f := newFixture(t)
	const path = "/apis/policy/v1/namespaces/default/poddisruptionbudgets"
	f.do(201, "POST "+podsPath, podYAML)
	f.do(200, "PATCH "+podsPath+"/p/status "+mergePatch, `{status: {phase: Running, conditions: [{type: Ready, status: "True"}]}}`)
	f.do(201, "POST "+path, `{metadata: {name: b}, spec: {minAvailable: 1, selector: {matchLabels: {app: a}}}}`)
	require.True(t, apierrors.IsTooManyRequests(f.Evict("drain", podRef)))
	f.do(200, "PATCH "+path+"/b/status "+mergePatch, `{status: {observedGeneration: 1, disruptionsAllowed: 1}}`)
	require.NoError(t, f.Evict("drain", podRef))
	status := f.List(trace.Ref{Group: budgets.Group, Resource: budgets.Resource})[0].(*policyv1.PodDisruptionBudget).Status
	require.Zero(t, status.DisruptionsAllowed)
	require.Contains(t, status.DisruptedPods, "p")
	require.NotNil(t, f.Get(podRef).GetDeletionTimestamp())
}

func TestDefinitionThroughTheAPI(t *testing.T) {
	f := newFixture(t, func(o *Options) { o.CRDs = nil })
	f.do(404, "GET "+widgets, "")
	f.do(201, "POST "+crdsPath, widgetCRD)
	f.do(201, "POST "+widgets, widgetYAML)
	f.do(201, "POST "+widgets, strings.Replace(widgetYAML, "name: w", "name: held, finalizers: [a/b]", 1))
	w := f.watch(widgets + "?watch=1&resourceVersion=" + formatRevision(f.Revision()))
	f.do(200, "DELETE "+crdsPath+"/widgets.test.example", "")
	require.Contains(t, at(f.do(403, "POST "+widgets, widgetYAML), "message"), "terminating")
	f.do(200, "PATCH "+widgets+"/held "+mergePatch, `{metadata: {finalizers: null}}`)
	require.Equal(t, []string{"MODIFIED held", "DELETED w", "DELETED held", ""}, f.drain(w))
	f.do(404, "GET "+crdsPath+"/widgets.test.example", "")
	f.do(404, "GET /apis/test.example/v1", "")
}

func TestLoadCRD(t *testing.T) {
	first, err := LoadCRD(toJSON(t, widgetCRD))
	require.NoError(t, err)
	second, _ := LoadCRD(toJSON(t, widgetCRD))
	require.Same(t, first, second)
	for want, edit := range map[string][2]string{
		"must be spec.names.plural":      {"name: widgets.test", "name: gadgets.test"},
		"exactly one version":            {"storage: false", "storage: true"},
		"undefined field 'sise'":         {"self.size", "self.sise"},
		"properties[size].type: Require": {"size: {type: integer}, colour", "size: {}, colour"},
		"must be of type string":         {"default: red", "default: 1"},
		"want apiextensions.k8s.io/v1":   {"k8s.io/v1", "k8s.io/v1beta1"},
	} {
		_, err := LoadCRD(toJSON(t, strings.Replace(widgetCRD, edit[0], edit[1], 1)))
		require.ErrorContains(t, err, want)
	}
}

func TestStatusWritesMeetEveryRuleThatCanRefuseThem(t *testing.T) {
	const refusing = "x-kubernetes-validations: [{rule: '!has(self.status)'}]\n        "
	for _, edit := range [][2]string{
		{"status: {type: object,", "status: {x-kubernetes-validations: [{rule: self.size > 1}], type: object,"},
		{"openAPIV3Schema:\n        ", "openAPIV3Schema:\n        " + refusing},
		{"self.size < 10", "self.size > oldSelf.size"},
	} {
		definition, err := LoadCRD(toJSON(t, strings.Replace(widgetCRD, edit[0], edit[1], 1)))
		require.NoError(t, err)
		f := newFixture(t, func(o *Options) { o.CRDs = []*CRD{definition} })
		f.do(201, "POST "+widgets, widgetYAML)
		f.do(422, "PATCH "+widgets+"/w/status "+mergePatch, `{status: {size: 1}}`)
	}
}

func TestSameRequestsGiveSameBytes(t *testing.T) {
	play := func() (replies []string) {
		f := newFixture(t, eager)
		for _, request := range [][2]string{
			{"POST " + configMaps, `{metadata: {generateName: a-}, data: {a: x, b: x, c: x}}`},
			{"POST " + configMaps, `{metadata: {name: a, labels: {a!: x, b!: x, c: x!, d: z!}}, data: {a!: x, b!: x}}`},
			{"POST " + widgets, strings.Replace(widgetYAML, "size: 2", "size: a, colour: 1, p: 1, q: 1", 1)},
			{"POST " + widgets + "?fieldManager=m", widgetYAML},
			{"PATCH " + widgets + "/w?fieldManager=a " + applyPatch, strings.Replace(widgetYAML, "size: 2", "size: 3, colour: blue", 1)},
			{"PATCH " + widgets + "/w?fieldManager=a " + applyPatch, strings.Replace(widgetYAML, "size: 2", "p: 1, q: 1, r: 1", 1)},
			{"PATCH " + widgets + "/w?fieldManager=a " + applyPatch, strings.Replace(widgetYAML, "size: 2", "size: a, colour: 1", 1)},
			{"GET " + configMaps, ""},
		} {
			response := f.Serve(f.parse(request[0], request[1]))
			replies = append(replies, fmt.Sprint(response.Header, string(response.Body)))
		}
		return replies
	}
	first := play()
	for range 20 {
		require.Equal(t, first, play())
	}
}

func TestAPolicyThatCouldRefuseIsNamed(t *testing.T) {
	const policies = "POST /apis/admissionregistration.k8s.io/v1/validatingadmissionpolic"
	f := newFixture(t)
	f.do(201, policies+"ies", `{metadata: {name: p}, spec: {validations: [{expression: "false"}],
  matchConstraints: {resourceRules: [{operations: [CREATE], apiGroups: [""], apiVersions: [v1], resources: [pods]}]}}}`)
	f.do(201, policies+"ybindings", `{metadata: {name: b}, spec: {policyName: p, validationActions: [Deny]}}`)
	f.addConfigMaps("a")
	require.Empty(t, f.unmodelled)
	f.do(201, "POST "+podsPath, podYAML)
	require.Equal(t, []string{"the ValidatingAdmissionPolicy p"}, f.unmodelled)
}

func TestOnlyAnAccountThatASampleNamesIsPresumed(t *testing.T) {
	const pod = `{metadata: {name: a}, spec: {serviceAccountName: runner, containers: [{name: c, image: i}]}}`
	f := newFixture(t)
	f.options.ServiceAccounts = true
	f.do(403, "POST "+podsPath, pod)
	f.do(201, "POST "+widgets, `{apiVersion: test.example/v1, kind: Widget, metadata: {name: w}, spec: {size: 1, colour: runner}}`)
	f.do(201, "POST "+podsPath, pod)
	require.Len(t, f.notes, 1)
}
