package scenarios

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/squall/squall/faults"
	"github.com/squall/squall/sim/trace"
)

const sample = `apiVersion: squall/v1
kind: Scenario
seed: 18446744073709551615
steps:
  - apply: ConfigMap/a
    wait: 1m30s
  - edit: ConfigMap/a
    patch: {data: {day: 2024-01-02, gone: null}}
  - settle: true
faults:
  - kind: throttle
    match: {verb: create, resource: pods}
    retryAfter: 5s
manifests:
  - apiVersion: v1
    kind: ConfigMap
    metadata: {name: a, namespace: team}
    data: {flag: "yes", "n": "1", text: "two\nlines "}
`

func TestParseThenSaveLosesNothing(t *testing.T) {
	s, err := Parse("s.yaml", []byte(sample))
	require.NoError(t, err)
	assert.Equal(t, uint64(1<<64-1), s.Seed)
	assert.Equal(t, []Step{
		{Apply: "ConfigMap/a", Wait: 90 * time.Second},
		{Edit: "ConfigMap/a", Patch: map[string]any{"data": map[string]any{"day": "2024-01-02", "gone": nil}}},
		{Settle: true},
	}, s.Steps)
	assert.Equal(t, []faults.Fault{{Kind: faults.Throttle, Match: trace.Match{Verb: "create", Resource: "pods"}, RetryAfter: 5 * time.Second}}, s.Faults)

	text, err := s.YAML()
	require.NoError(t, err)
	again, err := Parse("again.yaml", text)
	require.NoError(t, err)
	s.origins, again.origins = nil, nil
	assert.Equal(t, s, again)
}

func TestWithNoStepsEveryManifestIsApplied(t *testing.T) {
	s, err := Parse("s.yaml", []byte("{apiVersion: v1, kind: Pod, metadata: {name: p}}\n---\n{apiVersion: squall/v1, kind: Scenario}"))
	require.NoError(t, err)
	assert.Equal(t, []Step{{Apply: "Pod/p"}}, s.Steps)
}

func TestMergedKeysCountAsTheirOwn(t *testing.T) {
	s, err := Parse("s.yaml", []byte(header+"<<: {steps: [&e {edit: Pod/p, patch: {spec: {hostPID: yes}}}, {<<: *e, wait: 1s}]}"+onePod))
	require.NoError(t, err)
	patch := map[string]any{"spec": map[string]any{"hostPID": true}}
	assert.Equal(t, []Step{{Edit: "Pod/p", Patch: patch}, {Edit: "Pod/p", Patch: patch, Wait: time.Second}}, s.Steps)
}

func TestAScenarioMayShareAListOrAFolderWithItsManifests(t *testing.T) {
	const scenario, pod = "{apiVersion: squall/v1, kind: Scenario, seed: 3}", "{apiVersion: v1, kind: Pod, metadata: {name: p}}"
	folder := t.TempDir()
	write := func(name, text string) {
		require.NoError(t, os.WriteFile(filepath.Join(folder, name), []byte(text), 0o600))
	}
	write("pod.yaml", pod)
	_, err := Load(folder)
	assert.ErrorIs(t, err, ErrNotScenario)

	write("run.yaml", scenario)
	fromFolder, err := Load(folder)
	require.NoError(t, err)
	fromList, err := Parse("s.yaml", []byte("{kind: List, items: ["+scenario+", "+pod+"]}"))
	require.NoError(t, err)
	assert.Equal(t, []Step{{Apply: "Pod/p"}}, fromFolder.Steps)
	assert.Equal(t, fromFolder.String(), fromList.String())

	write("second.yaml", scenario)
	_, err = Load(folder)
	assert.ErrorContains(t, err, "second.yaml:1: a second scenario, after the one at "+filepath.Join(folder, "run.yaml"))
}

func TestMistakesAreGivenTheirLine(t *testing.T) {
	for _, c := range []struct{ old, new, want string }{
		{"steps:", "stesp:", `s.yaml:4: unknown key "stesp" (did you mean "steps"?)`},
		{"retryAfter: 5s", "retryafter: 5s", `s.yaml:13: unknown key "retryafter" (did you mean "retryAfter"?)`},
		{"verb: create", "verbs: create", `s.yaml:12: unknown key "verbs"`},
		{"1m30s", "90", "s.yaml:6: wait: 90 has no unit; write 90s"},
		{"1m30s", "2 days", `s.yaml:6: wait must be a duration such as 500ms, 30s or 1h, but found "2 days"`},
		{"1m30s", "9000h", "s.yaml:5: the steps wait for more than the limit of a year"},
		{"1m30s", "-1s", "s.yaml:5: a duration cannot be negative"},
		{"18446744073709551615", "-1", "s.yaml:3: seed must be a whole number from 0 up"},
		{"18446744073709551615", "1.5", "s.yaml:3: seed must be a whole number from 0 up"},
		{"18446744073709551615", `"7"`, `s.yaml:3: seed: "7" is text; write it without the quotes`},
		{"18446744073709551615", "010", "s.yaml:3: seed: 010 starts with 0"},
		{"18446744073709551615", "18446744073709551616", `s.yaml:3: seed: "18446744073709551616" is too large a number`},
		{"settle: true", "settle: 'true'", `s.yaml:9: settle: "true" is text`},
		{"1m30s", "9999999999h", `s.yaml:6: wait: "9999999999h" is too long a time`},
		{"settle: true", "{churn: ConfigMap/a, lifetime: 2562047h}", "s.yaml:9: the steps wait for more than the limit of a year"},
		{"settle: true", "{churn: ConfigMap/a, times: 1001}", "s.yaml:9: times must be from 1 to 1000"},
		{"  - settle: true\n", strings.Repeat("  - settle: true\n", maxSteps), "s.yaml:10007: more than the limit of 10000 steps"},
		{"faults:\n", "faults:\n" + strings.Repeat("  - kind: crash\n", maxFaults), "s.yaml:1011: more than the limit of 1000 faults"},
		{"faults:\n", "faults:\n  -\n", "s.yaml:11: an empty item in faults"},
		{"retryAfter: 5s", "times: 1000001", "s.yaml:13: times: 1000001 is not between 0 and 1000000"},
		{"retryAfter: 5s", "for: 721h", "s.yaml:13: for: 721h0m0s is not between"},
		{"faults:\n", "faults:\n  - {kind: pod-churn, every: 1ns}\n", "s.yaml:11: every: 1ns is less than 100ms"},
		{"kind: throttle", "kind: throtle", `s.yaml:11: `},
		{"kind: throttle", "kind: throtle", `(did you mean "throttle"?)`},
		{"retryAfter: 5s", "notice: 5s", "s.yaml:13: "},
		{"apply: ConfigMap/a", "apply: ConfigMap/team/b", `s.yaml:5: no manifest is named "ConfigMap/team/b" (did you mean "ConfigMap/team/a"?)`},
		{"  - edit:", "    edit:", "s.yaml:5: a step takes only one of"},
		{"  - settle: true", "  -", "s.yaml:9: an empty item in steps"},
		{"    kind: ConfigMap\n", "", "s.yaml:15: kind is missing"},
		{"squall/v1", "squall/v2", `s.yaml:1: apiVersion is "squall/v2", but this release reads squall/v1: upgrade Squall`},
		{"kind: Scenario", "kind: Senario", `s.yaml:2: kind is "Senario", but must be Scenario`},
		{"kind: Scenario\n", "", "s.yaml:1: a scenario starts with"},
		{"    wait", "\twait", "s.yaml:6: indented with a tab"},
		{"manifests:", "---\nkind: Scenario\nmanifests:", "s.yaml:15: a second scenario"},
	} {
		_, err := Parse("s.yaml", []byte(strings.Replace(sample, c.old, c.new, 1)))
		assert.ErrorContains(t, err, c.want)
	}
}

func TestPlainManifestsAreNotAScenario(t *testing.T) {
	_, err := Parse("s.yaml", []byte("{apiVersion: games.example.com/v1, kind: Scenario, metadata: {name: a}}"))
	assert.ErrorIs(t, err, ErrNotScenario)
}

func FuzzParse(f *testing.F) {
	f.Add([]byte(sample))
	f.Add([]byte("kind: Scenario\napiVersion: squall/v1\nsteps: &s [{wait: 1s}]\nfaults: [{<<: {kind: crash}}]"))
	f.Fuzz(func(t *testing.T, data []byte) {
		s, err := Parse("s.yaml", data)
		if err != nil {
			assert.True(t, strings.HasPrefix(err.Error(), "s.yaml:"), err.Error())
			return
		}
		text, err := s.YAML()
		require.NoError(t, err)
		again, err := Parse("again.yaml", text)
		require.NoError(t, err)
		assert.Len(t, again.Steps, len(s.Steps))
		assert.Len(t, again.Faults, len(s.Faults))
		assert.Equal(t, string(text), again.String())
		assert.Equal(t, s.Manifests, again.Manifests)
	})
}
