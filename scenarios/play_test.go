package scenarios

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/trace"
)

const header = "apiVersion: squall/v1\nkind: Scenario\n"

const onePod = `
manifests:
  - {apiVersion: v1, kind: Pod, metadata: {name: p}, spec: {containers: [{name: c, image: i}]}}
`

func play(t *testing.T, text string, actions map[string]Action) (record *trace.Trace, err error) {
	s, err := Parse("s.yaml", []byte(header+text))
	require.NoError(t, err)
	record = sim.Test(t, sim.Options{}, func(_ *testing.T, w *sim.World) { err = s.Play(w, actions) })
	return record, err
}

// podLives lists the additions and deletions of pods.
func podLives(record *trace.Trace) []string {
	var lives []string
	for e := range record.Of(trace.Write) {
		if e.Change.Resource == "pods" && e.Change.Type != watch.Modified {
			lives = append(lives, string(e.Change.Type)+" "+e.Change.Name)
		}
	}
	return lives
}

func TestApplyWaitsForItsNamesakeToGo(t *testing.T) {
	record, err := play(t, "steps: [{apply: Pod/p, settle: true}, {delete: Pod/p}, {apply: Pod/p}]"+onePod, nil)
	require.NoError(t, err)
	assert.Equal(t, []string{"ADDED p", "DELETED p", "ADDED p"}, podLives(record))
}

func TestChurnNeverReusesAName(t *testing.T) {
	record, err := play(t, "steps: [{churn: Pod/p, times: 1, lifetime: 5s}]"+onePod, nil)
	require.NoError(t, err)
	assert.Equal(t, []string{"ADDED p-c1", "DELETED p-c1", "ADDED p-c2", "DELETED p-c2", "ADDED p-c3", "DELETED p-c3"}, podLives(record))
}

func TestARefusedEditIsNotedAndAGoodOneApplied(t *testing.T) {
	record, err := play(t, `steps:
  - apply: Pod/p
  - {edit: Pod/p, patch: {spec: {restartPolicy: Never}}}
  - {edit: Pod/p, patch: {metadata: {labels: {a: b}}}}`+onePod, nil)
	require.NoError(t, err)
	assert.Equal(t, map[string]string{"a": "b"}, record.Live()[trace.Ref{Resource: "pods", Namespace: "default", Name: "p"}].GetLabels())
	var notes []string
	for note := range record.Of(trace.Note) {
		notes = append(notes, note.Message)
	}
	require.Len(t, notes, 1)
	assert.Contains(t, notes[0], "could not edit Pod default/p")
}

func TestAManifestThatTheServerRefusesIsBadInput(t *testing.T) {
	for manifest, want := range map[string]string{
		"{apiVersion: v1, kind: Pod, metadata: {name: p}}":                        "spec.containers: Required value",
		"{apiVersion: v1, kind: Pdo, metadata: {name: p}}":                        "the cluster has no kind Pdo",
		"{apiVersion: v9, kind: ConfigMap, metadata: {name: p}}":                  "ConfigMap is not served in version v9; use v1",
		"{apiVersion: v1, kind: ConfigMap, metadata: {name: p}, data: {port: 1}}": "string",
	} {
		_, err := play(t, "manifests:\n  - "+manifest, nil)
		assert.ErrorContains(t, err, "s.yaml:4: ")
		assert.ErrorContains(t, err, want)
	}
}

func TestASingletonIsNotChurnedAndAnIdleFaultIsNoted(t *testing.T) {
	record, err := play(t, `
steps: [{apply: CustomResourceDefinition/ones.example.com}, {apply: One/cluster}, {churn: One/cluster}]
faults: [{kind: throttle, match: {resource: servicez}}]
manifests:
  - {apiVersion: example.com/v1, kind: One, metadata: {name: cluster}}
  - apiVersion: apiextensions.k8s.io/v1
    kind: CustomResourceDefinition
    metadata: {name: ones.example.com}
    spec:
      group: example.com
      names: {kind: One, plural: ones}
      scope: Cluster
      versions:
        - {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-validations: [{rule: "self.metadata.name == 'cluster'"}]}}}
`, nil)
	require.NoError(t, err)
	notes := slices.Collect(record.Of(trace.Note))
	require.Len(t, notes, 2)
	assert.Contains(t, notes[0].Message, "could not churn One cluster")
	assert.Contains(t, notes[1].Message, "this fault never fired: throttle")
}

func TestActions(t *testing.T) {
	actions := map[string]Action{"greet": func(_ *sim.World, args map[string]string) error { return errors.New("hello " + args["to"]) }}
	_, err := play(t, "steps: [{do: greet, args: {to: you}}]", actions)
	assert.EqualError(t, err, `the action "greet": hello you`)
	_, err = play(t, "steps: [{do: gret}]", actions)
	assert.ErrorContains(t, err, `(did you mean "greet"?)`)
}

func TestHealingWaitsForAnOpenFault(t *testing.T) {
	record, err := play(t, "faults: [{kind: image-pull, for: 12m}]"+onePod, nil)
	require.NoError(t, err)
	last := record.Events[len(record.Events)-1]
	assert.Equal(t, trace.PhaseHeal, last.Name)
	assert.Equal(t, 12*time.Minute+time.Second, last.At)
}

func TestAMisspeltFieldIsBadInputWithItsLine(t *testing.T) {
	misspelt := "\nmanifests:\n  - apiVersion: v1\n    kind: ConfigMap\n    metadata: {name: a}\n    dta: {a: b}\n"
	for text, want := range map[string]string{
		"steps: [{apply: ConfigMap/a}]" + misspelt:                                                    `^s.yaml:8: .*unknown field "dta"$`,
		"steps: [{apply: ConfigMap/a}]" + strings.Replace(misspelt, "dta: {a: b}", "data: {a: 1}", 1): `^s.yaml:8: .*number .*data of type string$`,
		"steps: [{churn: ConfigMap/a}]" + misspelt:                                                    `^s.yaml:8: .*unknown field "dta"$`,
		"steps:\n  - edit: Pod/p\n    patch:\n      metadata:\n        lables: {a: b}" + onePod:       `^s.yaml:7: the patch for Pod default/p: .*unknown field "metadata.lables"$`,
	} {
		_, err := play(t, text, nil)
		require.Error(t, err, text)
		assert.Regexp(t, want, err.Error())
	}
}

func TestAnEditTowardsAMisspeltSampleNamesThatSample(t *testing.T) {
	const sample = "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, %s: {a: b}}"
	generator, err := Workload{YAML: []string{fmt.Sprintf(sample, "data"), fmt.Sprintf(sample, "dta")}}.Generator(sim.Options{})
	require.NoError(t, err)
	refused := 0
	for seed := range 10 {
		sim.Test(t, sim.Options{}, func(t *testing.T, w *sim.World) {
			if err := generator.Example(seed).Play(w, nil); err != nil {
				refused++
				assert.Regexp(t, `YAML\[1\]:1: .*unknown field "dta"$`, err.Error())
			}
		})
	}
	assert.NotZero(t, refused)
}

func TestAMisspeltFieldIsRefusedInWhatIsInstalled(t *testing.T) {
	for text, want := range map[string]string{
		strings.Replace(widgetCRD, "minimum", "minimun", 1):                                        `^InstallYAML\[0\]:21: .*unknown field "spec.versions\[0\].*minimun"$`,
		widgetCRD + "---\napiVersion: example.com/v1\nkind: Widget\nmetadata: {name: a}\nspce: {}": `^InstallYAML\[0\]:26: .*unknown field "spce"$`,
	} {
		_, err := sim.Run(t, sim.Options{InstallYAML: []string{text}}, func(*testing.T, *sim.World) {})
		require.Error(t, err, text)
		assert.Regexp(t, want, err.Error())
	}
}
