package faults

import (
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/squall/squall/internal/tracetest"
	"github.com/squall/squall/sim/trace"
)

// threeFates has a widget that is deleted, one that is edited and one that is left
// alone. The operator replaces the edited one's pod.
func threeFates() *survey {
	b := tracetest.New()
	for _, fate := range []string{"deleted", "edited", "kept"} {
		widget := tracetest.Custom("example.com/v1", "Widget", fate)
		b.Put(trace.User, widget)
		pod := tracetest.Pod(fate, widget, "role", fate)
		b.Put(tracetest.Operator, pod)
		switch fate {
		case "deleted":
			b.Delete(trace.User, widget)
			b.Delete(tracetest.Operator, pod)
		case "edited":
			b.Put(trace.User, tracetest.Set(widget, "spec", "{size: 2}"))
			b.Delete(tracetest.Operator, pod)
			b.Put(tracetest.Operator, &corev1.Pod{ObjectMeta: tracetest.Meta("new", widget, "role", "replacement")})
		}
	}
	return newSurvey(b.Trace())
}

func TestLastingPlotsSpareWhatALaterStepUndoes(t *testing.T) {
	calm := threeFates()
	for name, c := range map[string]struct {
		plot func(*draw) []Fault
		want []string
	}{
		"any write":       {(*draw).oneBadWrite, []string{"create deleted", "delete deleted", "create edited", "delete edited", "create replacement", "create kept"}},
		"a lasting write": {lasting((*draw).oneBadWrite), []string{"delete edited", "create replacement", "create kept"}},
		"a lasting pod":   {lasting((*draw).endlessStart), []string{" replacement", " kept"}},
		"a delete":        {lasting((*draw).crashAfterDelete), []string{"delete edited"}},
		"after an edit":   {afterEdit((*draw).oneBadWrite), []string{"delete edited", "create replacement"}},
	} {
		t.Run(name, func(t *testing.T) {
			hit := map[string]bool{}
			for seed := range uint64(300) {
				for _, f := range c.plot(&draw{survey: calm, rand: rand.New(rand.NewPCG(seed, 0)), focus: -1}) {
					require.NoError(t, f.Validate())
					hit[f.Match.Verb+" "+f.Match.Labels["role"]] = true
				}
			}
			assert.ElementsMatch(t, c.want, slices.Collect(maps.Keys(hit)))
		})
	}
}
