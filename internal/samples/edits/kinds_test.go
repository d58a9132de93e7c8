package edits_test

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/squall/squall/internal/samples/edits"
	"github.com/squall/squall/sim"
)

func podTemplateSchema() apiextensionsv1.JSONSchemaProps {
	return schemaOf(reflect.TypeFor[corev1.PodTemplateSpec]())
}

// schemaOf gives a Go type's shape and none of its rules, which is the least that a CRD says.
func schemaOf(t reflect.Type) apiextensionsv1.JSONSchemaProps {
	switch t {
	case reflect.TypeFor[resource.Quantity](), reflect.TypeFor[intstr.IntOrString]():
		return apiextensionsv1.JSONSchemaProps{XIntOrString: true}
	case reflect.TypeFor[metav1.Time]():
		return apiextensionsv1.JSONSchemaProps{Type: "string"}
	}
	switch t.Kind() {
	case reflect.Pointer:
		return schemaOf(t.Elem())
	case reflect.Slice:
		return apiextensionsv1.JSONSchemaProps{Type: "array", Items: &apiextensionsv1.JSONSchemaPropsOrArray{Schema: new(schemaOf(t.Elem()))}}
	case reflect.Map:
		return apiextensionsv1.JSONSchemaProps{Type: "object", AdditionalProperties: &apiextensionsv1.JSONSchemaPropsOrBool{Allows: true, Schema: new(schemaOf(t.Elem()))}}
	case reflect.Struct:
		properties := map[string]apiextensionsv1.JSONSchemaProps{}
		for field := range t.Fields() {
			if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" {
				properties[name] = schemaOf(field.Type)
			} else if field.Anonymous {
				maps.Copy(properties, schemaOf(field.Type).Properties)
			}
		}
		return apiextensionsv1.JSONSchemaProps{Type: "object", Properties: properties}
	case reflect.Bool:
		return apiextensionsv1.JSONSchemaProps{Type: "boolean"}
	case reflect.String:
		return apiextensionsv1.JSONSchemaProps{Type: "string"}
	default:
		return apiextensionsv1.JSONSchemaProps{Type: "integer"}
	}
}

func TestEditedPodTemplatesRunUnlessTheyAreBroken(t *testing.T) {
	schema := withSpec(t, "name: "+text)
	schema.Properties["spec"].Properties["template"] = podTemplateSchema()
	for name, template := range map[string]string{
		"bare": "spec: {containers: [{name: main, image: app}]}",
		"full": `metadata: {labels: {a: b, c: d}}, spec: {
			nodeSelector: {kubernetes.io/arch: amd64}, securityContext: {runAsUser: 1}, tolerations: [{key: a, operator: Exists}, {key: b, operator: Exists}],
			affinity: {nodeAffinity: {preferredDuringSchedulingIgnoredDuringExecution: [{weight: 1, preference: {}}]}},
			volumes: [{name: data, emptyDir: {}}, {name: spare, emptyDir: {}}], initContainers: [{name: setup, image: setup}],
			containers: [{name: main, image: app, env: [{name: A, value: b}], volumeMounts: [{name: data, mountPath: /data}],
				readinessProbe: {tcpSocket: {port: 80}}, resources: {requests: {cpu: 2, memory: 4Gi}, limits: {memory: 4Gi}}}]}`,
	} {
		t.Run(name, func(t *testing.T) {
			object := sample(t, "template: {"+template+"}")
			all := edits.For(object, schema, edits.Options{})
			assert.Equal(t, all, edits.For(object, schema, edits.Options{}))
			all = slices.DeleteFunc(all, func(edit edits.Edit) bool { return edit.Path == "spec.template" })
			var done []string
			sim.Test(t, sim.Options{}, func(t *testing.T, w *sim.World) {
				for i, edit := range all {
					content, _, err := unstructured.NestedMap(patched(t, object, edit.Patch).Object, "spec", "template")
					require.NoError(t, err)
					pod := &corev1.Pod{}
					require.NoError(t, runtime.DefaultUnstructuredConverter.FromUnstructuredWithValidation(content, pod, true))
					pod.Namespace, pod.Name = "default", fmt.Sprint("pod-", i)
					require.NoError(t, w.Apply(pod), edit)
					w.Advance(time.Minute)
					require.NoError(t, w.Client().Get(t.Context(), client.ObjectKeyFromObject(pod), pod))
					ready := slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
						return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
					})
					assert.Equal(t, !edit.Breaks, ready, edit)
					done = append(done, edit.Path[strings.LastIndex(edit.Path, ".")+1:], edit.What)
				}
			})
			assert.Subset(t, done, []string{
				"labels", "annotations", "tolerations", "nodeSelector", "affinity", "securityContext", "env", "resources", "volumes",
				"containers", "initContainers", "topologySpreadConstraints", "break image", "break container", "break request",
			})
		})
	}
}

func TestAClaimIsSetWholeAndThenOnlyGrown(t *testing.T) {
	schema := withSpec(t, "name: "+text)
	schema.Properties["spec"].Properties["claim"] = schemaOf(reflect.TypeFor[corev1.PersistentVolumeClaimTemplate]())
	options := edits.Options{Exclude: []string{"*.metadata"}}
	set := brief(t, edits.For(sample(t, ""), schema, options))
	require.Len(t, set, 1)
	assert.Regexp(t, `^set claim:{spec:{accessModes:\[ReadWriteOnce\],resources:{requests:{storage:1\d{3}Mi}}}}$`, set[0])
	grown := brief(t, edits.For(sample(t, "claim: {spec: {storageClassName: fast, resources: {requests: {storage: 4Gi}}}}"), schema, options))
	require.Len(t, grown, 2)
	assert.Equal(t, "drop claim:null", grown[0])
	assert.Regexp(t, `^grow claim:{spec:{resources:{requests:{storage:5\d{3}Mi}}}}$`, grown[1])
}
