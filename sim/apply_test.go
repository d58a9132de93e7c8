package sim_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/squall/squall/internal/levers"
	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/trace"
)

const noteCRD = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: notes.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Note, plural: notes}
  versions:
    - {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}
    - {name: v2, served: true, storage: false, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}
`

func parsed(t *testing.T, text string) *unstructured.Unstructured {
	object := &unstructured.Unstructured{}
	require.NoError(t, yaml.Unmarshal([]byte(text), object))
	return object
}

func TestApplyRemovesOnlyWhatTheUserSet(t *testing.T) {
	sim.Test(t, sim.Options{InstallYAML: []string{noteCRD}}, func(t *testing.T, w *sim.World) {
		first := parsed(t, "{apiVersion: example.com/v2, kind: Note, metadata: {name: a, labels: {old: a}, finalizers: [example.com/keep]}, spec: {kept: a, old: a}}")
		require.NoError(t, w.Apply(first))

		ref := trace.Ref{Group: "example.com", Resource: "notes", Namespace: "default", Name: "a"}
		theirs := levers.Of(w).Get(ref).DeepCopyObject().(*unstructured.Unstructured)
		theirs.SetLabels(map[string]string{"old": "a", "theirs": "a"})
		theirs.Object["spec"].(map[string]any)["theirs"] = "a"
		_, err := levers.Of(w).Update("defaulter", ref, "", theirs)
		require.NoError(t, err)

		live := first.DeepCopy()
		live.SetNamespace("default")
		require.NoError(t, w.Client().Patch(t.Context(), live, client.RawPatch(types.MergePatchType, []byte(`{"spec": {"kept": "b", "edited": "b"}}`))))

		second := parsed(t, "{apiVersion: example.com/v2, kind: Note, metadata: {name: a}, spec: {kept: a, new: a}}")
		require.NoError(t, w.Apply(second))
		require.NoError(t, w.Client().Get(t.Context(), client.ObjectKeyFromObject(live), live))
		assert.Equal(t, map[string]any{"kept": "a", "new": "a", "theirs": "a"}, live.Object["spec"])
		assert.Equal(t, map[string]string{"theirs": "a"}, live.GetLabels())
		assert.Equal(t, first.GetFinalizers(), live.GetFinalizers())
		assert.Empty(t, live.GetAnnotations())

		events := len(w.Trace().Events)
		require.NoError(t, w.Apply(second))
		assert.Len(t, w.Trace().Events, events, "the same manifest again writes nothing")
	})
}

func TestApplyMergesTheListsOfBuiltInKindsByKey(t *testing.T) {
	sim.Test(t, sim.Options{}, func(t *testing.T, w *sim.World) {
		running := pod("a", "one")
		require.NoError(t, w.Apply(running))
		require.NoError(t, w.Settle())
		running.Spec.Containers[0].Image = "two"
		require.NoError(t, w.Apply(running), "a replacement would lack the node, which cannot change")
		assert.Equal(t, "two", livePod(w, "a").Spec.Containers[0].Image)
	})
}

func TestApplyRemovesAKeyThatWasGivenAsText(t *testing.T) {
	sim.Test(t, sim.Options{}, func(t *testing.T, w *sim.World) {
		first := &corev1.Secret{ObjectMeta: meta("a"), StringData: map[string]string{"old": "1", "kept": "1"}}
		second := &corev1.Secret{ObjectMeta: meta("a"), StringData: map[string]string{"kept": "2"}}
		first.Namespace, second.Namespace = "new", "new"
		require.NoError(t, w.Apply(first, second))
		var got corev1.Secret
		require.NoError(t, w.Client().Get(t.Context(), client.ObjectKeyFromObject(first), &got))
		assert.Equal(t, map[string][]byte{"kept": []byte("2")}, got.Data)
	})
}
