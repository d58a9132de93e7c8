package sim

import (
	"context"
	"encoding/json"
	"maps"
	"sync"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/jsonmergepatch"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/squall/squall/sim/trace"
)

// lastApplied is what kubectl keeps in an annotation. Operators copy annotations to their
// children, so here it is kept beside the object.
type lastApplied struct {
	manifest []byte
	// events is how long the trace was then.
	events int
}

// builtIn is not client-go's shared scheme, to which operators add their own types.
var builtIn = sync.OnceValue(func() *runtime.Scheme {
	own := runtime.NewScheme()
	utilruntime.Must(scheme.AddToScheme(own))
	return own
})

// reapply goes through a client, which reads and patches the object in the manifest's version.
func (w *World) reapply(actor string, ref trace.Ref, desired *unstructured.Unstructured) error {
	c, live := w.newClient(actor), &unstructured.Unstructured{}
	live.SetGroupVersionKind(desired.GroupVersionKind())
	if err := c.Get(context.Background(), client.ObjectKeyFromObject(desired), live); err != nil {
		return err
	}
	earlier, err := w.statedSoFar(actor, ref)
	if err != nil {
		return err
	}
	patch, err := threeWay(desired.GroupVersionKind(), earlier, statedIn(desired), statedIn(live))
	if err != nil {
		return err
	}
	return c.Patch(context.Background(), live, patch)
}

// threeWay merges the lists of built-in kinds by key, and replaces those of custom ones.
func threeWay(kind schema.GroupVersionKind, earlier, desired, live []byte) (client.Patch, error) {
	if !builtIn().Recognizes(kind) {
		patch, err := jsonmergepatch.CreateThreeWayJSONMergePatch(earlier, desired, live)
		return client.RawPatch(types.MergePatchType, patch), err
	}
	typed, err := builtIn().New(kind)
	if err != nil {
		return nil, err
	}
	keys, err := strategicpatch.NewPatchMetaFromStruct(typed)
	if err != nil {
		return nil, err
	}
	patch, err := strategicpatch.CreateThreeWayMergePatch(earlier, desired, live, keys, true)
	return client.RawPatch(types.StrategicMergePatchType, patch), err
}

// statedSoFar returns the last manifest with the actor's edits since, so that an apply undoes those too.
func (w *World) statedSoFar(actor string, ref trace.Ref) ([]byte, error) {
	last := w.applied[ref]
	stated := last.manifest
	if stated == nil {
		stated = []byte("{}")
	}
	for _, e := range w.trace.Events[last.events:] {
		if e.Type != trace.Write || e.Process != actor || e.Change.Ref != ref || e.Change.Previous == nil {
			continue
		}
		edit, err := jsonpatch.CreateMergePatch(statedIn(e.Change.Previous), statedIn(e.Change.Object))
		if err != nil {
			return nil, err
		}
		if stated, err = jsonpatch.MergePatch(stated, edit); err != nil {
			return nil, err
		}
	}
	return stated, nil
}

// statedIn returns as JSON the part of an object that an apply may change.
func statedIn(object trace.Object) []byte {
	// An object of the API converts and marshals without fail.
	whole, _ := runtime.DefaultUnstructuredConverter.ToUnstructured(object)
	content := maps.Clone(whole)
	delete(content, "status")
	// Neither map is left out, since its removal would take others' entries with it.
	content["metadata"] = map[string]any{"labels": orEmpty(object.GetLabels()), "annotations": orEmpty(object.GetAnnotations())}
	if text, has := content["stringData"].(map[string]any); has && content["kind"] == "Secret" {
		// The server moves these to data, which is where they must later be removed from.
		data, _ := content["data"].(map[string]any)
		data = orEmpty(maps.Clone(data))
		for key, value := range text {
			data[key] = value
			if plain, ok := value.(string); ok {
				data[key] = []byte(plain)
			}
		}
		content["data"] = data
		delete(content, "stringData")
	}
	encoded, _ := json.Marshal(content)
	return encoded
}

func orEmpty[V any](m map[string]V) map[string]V {
	if m == nil {
		return map[string]V{}
	}
	return m
}
