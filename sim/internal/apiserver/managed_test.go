package apiserver

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/squall/squall/sim/trace"
)

func eager(o *Options) { o.EagerManagedFields = true }

// Putting managedFields off changes neither conflicts nor what an apply leaves.
func TestLateManagedFieldsEqualEagerOnes(t *testing.T) {
	for seed := range uint64(20) {
		var replies [2][]string
		for i, f := range []*fixture{newFixture(t), newFixture(t, eager)} {
			random := rand.New(rand.NewPCG(seed, 0))
			f.do(201, "POST "+widgets+"?fieldManager=m0", widgetYAML)
			for range 8 {
				f.clock = f.clock.Add(time.Minute)
				n := random.IntN(3)
				edits := [][2]string{
					{"", fmt.Sprintf(`{spec: {size: %d}}`, n)}, {"", fmt.Sprintf(`{metadata: {labels: {l%d: x}}}`, n)}, {"", `{metadata: {labels: null}}`},
					{"/status", fmt.Sprintf(`{status: {size: %d}}`, n)}, {"/scale", fmt.Sprintf(`{spec: {replicas: %d}}`, n+1)},
				}
				edit := edits[random.IntN(len(edits))]
				f.do(200, fmt.Sprintf("PATCH %s/w%s?fieldManager=m%d %s", widgets, edit[0], random.IntN(3), mergePatch), edit[1])
			}
			require.Equal(t, i == 1, hasManagedFields(f.writes[len(f.writes)-1].Object))
			applied := `{apiVersion: test.example/v1, kind: Widget, metadata: {name: w, labels: {l0: z}}, spec: {size: 9}}`
			replies[i] = []string{
				fmt.Sprint(f.do(409, "PATCH "+widgets+"/w?fieldManager=a "+applyPatch, applied)),
				fmt.Sprint(f.do(200, "PATCH "+widgets+"/w?fieldManager=a&force=true "+applyPatch, applied)),
			}
		}
		require.Equal(t, replies[1], replies[0], "seed %d", seed)
	}
}

func TestRepeatedApplyWritesNothing(t *testing.T) {
	f := newFixture(t)
	line, body := "PATCH "+podsPath+"/p?fieldManager=a "+applyPatch, "{apiVersion: v1, kind: Pod, "+podYAML[1:]
	first := f.do(201, line, body)
	require.Equal(t, f.clock, first.GetManagedFields()[0].Time.UTC())
	f.clock = f.clock.Add(time.Hour)
	require.Equal(t, first, f.do(200, line, body))
}

func TestEditsAreBounded(t *testing.T) {
	for managers, wantManaged := range map[int]bool{1: false, 2: true} {
		f := newFixture(t)
		f.do(201, "POST "+configMaps, `{metadata: {name: a}, data: {k: v}}`)
		for i := range maxEdits + 1 {
			f.do(200, fmt.Sprintf("PATCH %s/a?fieldManager=m%d %s", configMaps, i%managers, mergePatch), fmt.Sprintf(`{data: {k: v%d}}`, i))
		}
		e := f.store.Get(trace.Ref{Resource: "configmaps", Namespace: "default", Name: "a"})
		require.Equal(t, wantManaged, hasManagedFields(e.Object))
		require.True(t, wantManaged && e.Annex.edits == nil || e.Annex.edits.count <= mergeEditsAfter+1)
		conflict := f.do(409, "PATCH "+configMaps+"/a?fieldManager=a "+applyPatch, `{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {k: x}}`)
		require.Contains(t, at(conflict, "message"), `conflict with "m0"`)
	}
}
