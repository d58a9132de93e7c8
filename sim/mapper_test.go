package sim_test

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"
	"sigs.k8s.io/yaml"

	"github.com/squall/squall/sim"
)

const gadgetCRD = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: gadgets.example.com}
spec:
  group: example.com
  scope: Cluster
  names: {plural: gadgets, kind: Gadget}
  versions:
    - {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}
    - {name: v2, served: false, storage: false, schema: {openAPIV3Schema: {type: object}}}
`

var gadget = schema.GroupKind{Group: "example.com", Kind: "Gadget"}

func TestMappingsAreThoseOfDiscovery(t *testing.T) {
	kinds := []schema.GroupVersionKind{gadget.WithVersion("v1"), gadget.WithVersion("v2"), gadget.WithVersion("")}
	for kind := range scheme.Scheme.AllKnownTypes() {
		kinds = append(kinds, kind)
	}
	sim.Test(t, sim.Options{InstallYAML: []string{gadgetCRD}}, func(t *testing.T, w *sim.World) {
		quick, compared := w.Client().RESTMapper(), 0
		w.Start("compare", sim.Client(func(_ context.Context, config *rest.Config) error {
			httpClient, _ := rest.HTTPClientFor(config)
			stock, err := apiutil.NewDynamicRESTMapper(config, httpClient)
			for _, kind := range kinds {
				want, missing := stock.RESTMapping(kind.GroupKind(), kind.Version)
				got, gotMissing := quick.RESTMapping(kind.GroupKind(), kind.Version)
				assert.Equal(t, want, got, kind)
				if assert.Equal(t, apimeta.IsNoMatchError(missing), apimeta.IsNoMatchError(gotMissing), kind) && missing == nil {
					compared++
				}
			}
			return err
		}))
		w.Advance(time.Hour)
		assert.Greater(t, compared, 50)
	})
}

func TestAMappingComesWithItsCRDAndOutlastsIt(t *testing.T) {
	sim.Test(t, sim.Options{}, func(t *testing.T, w *sim.World) {
		mapper, crd := w.Client().RESTMapper(), &unstructured.Unstructured{}
		_, err := mapper.RESTMapping(gadget, "v1")
		assert.True(t, apimeta.IsNoMatchError(err), err)

		require.NoError(t, yaml.Unmarshal([]byte(gadgetCRD), crd))
		require.NoError(t, w.Apply(crd))
		before, err := mapper.RESTMapping(gadget, "v1")
		require.NoError(t, err)
		assert.Equal(t, "gadgets", before.Resource.Resource)

		require.NoError(t, w.Client().Delete(t.Context(), crd))
		require.NoError(t, w.Settle())
		after, err := mapper.RESTMapping(gadget, "v1")
		require.NoError(t, err)
		assert.Equal(t, before, after)
	})
}
