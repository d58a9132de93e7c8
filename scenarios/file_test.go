package scenarios

import (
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
	s.places, again.places = nil, nil
	assert.Equal(t, s, again)
}

func TestWithNoStepsEveryManifestIsApplied(t *testing.T) {
	s, err := Parse("s.yaml", []byte("{apiVersion: v1, kind: Pod, metadata: {name: p}}\n---\n{apiVersion: squall/v1, kind: Scenario}"))
	require.NoError(t, err)
	assert.Equal(t, []Step{{Apply: "Pod/p"}}, s.Steps)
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
		{"kind: throttle", "kind: throtle", `s.yaml:11: `},
		{"kind: throttle", "kind: throtle", `(did you mean "throttle"?)`},
		{"retryAfter: 5s", "notice: 5s", "s.yaml:13: "},
		{"apply: ConfigMap/a", "apply: ConfigMap/team/b", `s.yaml:5: no manifest is named "ConfigMap/team/b" (did you mean "ConfigMap/team/a"?)`},
		{"  - edit:", "    edit:", "s.yaml:5: a step takes only one of"},
		{"  - settle: true", "  -", "s.yaml:9: an empty step"},
		{"    kind: ConfigMap\n", "", "s.yaml:15: kind is missing"},
		{"squall/v1", "squall/v2", `s.yaml:1: apiVersion is "squall/v2", but this release reads squall/v1`},
		{"kind: Scenario", "kind: Senario", "s.yaml:1: a scenario starts with"},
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
		assert.Equal(t, s.Manifests, again.Manifests)
	})
}
