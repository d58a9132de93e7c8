package scenarios

import (
	"encoding/json"
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/squall/squall/sim"
)

const widgetCRD = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.example.com}
spec:
  group: example.com
  names: {kind: Widget, plural: widgets}
  scope: Namespaced
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              x-kubernetes-preserve-unknown-fields: true
              properties:
                replicas: {type: integer, minimum: 0, maximum: 2}
`

const widgetSamples = `
{apiVersion: example.com/v1, kind: Widget, metadata: {name: a}, spec: {replicas: 1, port: 80, pool: {workers: 1, maxWorkers: 2}}}
---
{apiVersion: example.com/v1, kind: Widget, metadata: {name: a}, spec: {replicas: 1, port: 81, pool: {workers: 1, maxWorkers: 2}}}
---
{apiVersion: v1, kind: Secret, metadata: {name: key}}
`

func drawWidgets(t *testing.T) []Scenario {
	generator, err := Workload{YAML: []string{widgetSamples}}.Generator(sim.Options{InstallYAML: []string{widgetCRD}})
	require.NoError(t, err)
	drawn := make([]Scenario, 300)
	for seed := range drawn {
		drawn[seed] = generator.Example(seed)
		require.NoError(t, drawn[seed].Validate())
	}
	return drawn
}

func TestEditsStayWithinSamplesAndSchema(t *testing.T) {
	patches := map[string]bool{}
	for _, s := range drawWidgets(t) {
		for _, step := range s.Steps {
			if step.Edit != "" {
				patch, err := json.Marshal(step.Patch)
				require.NoError(t, err)
				patches[string(patch)] = true
			}
		}
	}
	assert.Equal(t, []string{
		`{"spec":{"pool":{"workers":2}}}`, `{"spec":{"port":81}}`, `{"spec":{"replicas":0}}`, `{"spec":{"replicas":2}}`,
	}, slices.Sorted(maps.Keys(patches)))
}

func TestEveryKindOfStepIsDrawnAndSupportIsLeftAlone(t *testing.T) {
	seen := map[string]bool{}
	for _, s := range drawWidgets(t) {
		assert.Contains(t, s.Steps[0].Apply, "Secret/")
		for i, step := range s.Steps[1:] {
			assert.Contains(t, step.object(), "Widget/")
			seen["delete"] = seen["delete"] || step.Delete != ""
			seen["churn"] = seen["churn"] || step.Churn != ""
			seen["re-create"] = seen["re-create"] || step.Apply != "" && s.Steps[i].Delete == step.Apply
			seen["other namespace"] = seen["other namespace"] || step.Apply == "Widget/team-a/a"
		}
	}
	assert.Equal(t, map[string]bool{"delete": true, "churn": true, "re-create": true, "other namespace": true}, seen)
}

func TestSamplesOfTwoVersionsAreBothUsed(t *testing.T) {
	samples := []string{"{apiVersion: example.com/v1, kind: Widget, metadata: {name: a}}", "{apiVersion: example.com/v2, kind: Widget, metadata: {name: a}}"}
	generator, err := Workload{YAML: samples}.Generator(sim.Options{})
	require.NoError(t, err)
	used := map[string]bool{}
	for seed := range 30 {
		s := generator.Example(seed)
		require.Len(t, s.Manifests, 1)
		used[s.Manifests[0].GetAPIVersion()] = true
	}
	assert.Len(t, used, 2)
}

func TestSimplifyingAlwaysEnds(t *testing.T) {
	for _, s := range drawWidgets(t)[:40] {
		for turns := 0; len(s.Simpler()) > 0; turns++ {
			require.Less(t, turns, 200)
			simpler := s.Simpler()
			s = simpler[len(simpler)-1]
			require.NoError(t, s.Validate())
		}
		assert.Empty(t, s.Steps)
		assert.Empty(t, s.Manifests)
	}
}
