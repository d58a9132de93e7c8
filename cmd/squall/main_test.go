package main

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/squall/squall/cmd/squall/internal/status"
	"github.com/squall/squall/internal/exact"
	"github.com/squall/squall/properties"
	"github.com/squall/squall/sim/trace"
)

const (
	catalogFile = "../../scenarios/catalog/spark/retry-no-due-time.yaml"
	application = `apiVersion: spark.apache.org/v1
kind: SparkApplication
metadata: {name: job}
spec:
  mainClass: example.Job
  runtimeVersions: {sparkVersion: 4.2.0}
`
)

type printed struct {
	code           status.Code
	stdout, stderr string
}

func call(t *testing.T, args ...string) printed {
	var stdout, stderr bytes.Buffer
	code := execute(t, args, &stdout, &stderr)
	return printed{code, stdout.String(), stderr.String()}
}

func callForJSON[T any](t *testing.T, want status.Code, args ...string) (document T) {
	p := call(t, append(args, "--json")...)
	require.Equal(t, want, p.code, p.stderr+p.stdout)
	require.NoError(t, json.Unmarshal([]byte(p.stdout), &document))
	return document
}

func fileWith(t *testing.T, text string) string {
	path := filepath.Join(t.TempDir(), "my input.yaml")
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func TestListExplainsEverything(t *testing.T) {
	all := callForJSON[listing](t, status.Held, "list")
	text := call(t, "list").stdout
	require.Len(t, all.Scenarios, len(all.Defects))
	for i, defect := range all.Defects {
		assert.Equal(t, defect.Name, all.Scenarios[i].Name)
		assert.NotEmpty(t, defect.Target)
	}
	for _, section := range [][]listEntry{all.Scenarios, all.Defects, all.Faults, all.Invariants} {
		require.NotEmpty(t, section)
		for _, entry := range section {
			assert.NotEmpty(t, entry.Summary, entry.Name)
			assert.Contains(t, text, entry.Summary)
		}
	}
}

func TestReproShowsTheDefectAndTheFix(t *testing.T) {
	results := callForJSON[[]reproduction](t, status.Held, "repro", "retry-no-due-time")
	require.Len(t, results, 1)
	assert.True(t, results[0].holds())
	assert.Contains(t, call(t, "repro", "retry-no-due-time").stdout, results[0].Invariant+": ")
	assert.Equal(t, status.Violation, reproStatus([]reproduction{results[0], {Reproduced: true}}))
}

func TestRunPlaysAScenarioAndSavesItsTrace(t *testing.T) {
	saved := filepath.Join(t.TempDir(), "run.jsonl")
	result := callForJSON[runResult](t, status.Violation, "run", catalogFile, "--seed", "9", "--trace", saved)
	assert.Equal(t, properties.Fail, result.Verdict)
	assert.EqualValues(t, 9, result.Seed)
	assert.Equal(t, exact.Enabled(), result.Exact)
	assert.Positive(t, result.FaultsFired)

	content, err := os.ReadFile(saved)
	require.NoError(t, err)
	loaded, err := trace.Load(saved, bytes.NewReader(content))
	require.NoError(t, err)
	assert.InDelta(t, result.SimulatedSeconds, loaded.Duration().Seconds(), 0)

	fixed := call(t, "run", catalogFile, "--no-defects")
	assert.Equal(t, status.Held, fixed.code)
	assert.Equal(t, exact.Enabled(), strings.Contains(fixed.stdout, "exact"))
}

func TestRunAppliesPlainManifestsUnderFaults(t *testing.T) {
	path := fileWith(t, "{apiVersion: monitoring.example.com/v1, kind: Monitor, metadata: {name: m}}\n---\n"+application)
	result := callForJSON[runResult](t, status.Held, "run", path)
	assert.Positive(t, result.FaultsFired)
	assert.Contains(t, call(t, "run", path).stderr, "passing over Monitor/m")
}

func TestRunSaysWhyAJobNeverRan(t *testing.T) {
	const calm = "{apiVersion: squall/v1, kind: Scenario}\n---\n"
	const cluster = `apiVersion: spark.apache.org/v1
kind: SparkCluster
metadata: {name: c}
spec:
  runtimeVersions: {sparkVersion: 4.2.0}
  clusterTolerations: {instanceConfig: {initWorkers: 1, minWorkers: 1, maxWorkers: 1}}
  workerSpec: {statefulSetSpec: {template: {spec: {priorityClassName: absent}}}}
`
	for want, manifest := range map[string]string{
		"no PriorityClass with name high": application + "  driverSpec: {podTemplateSpec: {spec: {priorityClassName: high}}}\n",
		"banana":                          application + "  sparkConf: {spark.model.taskDuration: banana}\n",
		"0/3 nodes are available":         application + "  driverSpec: {podTemplateSpec: {spec: {nodeSelector: {gpu: many}}}}\n",
		"could not create pods":           cluster,
	} {
		assert.Contains(t, call(t, "run", fileWith(t, calm+manifest)).stdout, want)
	}
}

func TestBadInputExitsWithItsCause(t *testing.T) {
	for want, args := range map[string][]string{
		"absent.yaml: no such file":                {"run", "absent.yaml"},
		"my input.yaml:5: indented with a tab":     {"run", fileWith(t, strings.Replace(application, "  main", "\tmain", 1))},
		"my input.yaml:2: the cluster has no kind": {"run", fileWith(t, strings.Replace(application, "SparkApplication", "SparkAplication", 1))},
		"holds no Kubernetes objects":              {"run", fileWith(t, "# nothing\n")},
		"holds neither a scenario nor a Spark":     {"run", fileWith(t, "{apiVersion: v1, kind: Secret, metadata: {name: s}}")},
		`no target named "sprak" (did you mean`:    {"run", fileWith(t, "{apiVersion: squall/v1, kind: Scenario, target: sprak}")},
		`(did you mean "retry-no-sweep"?)`:         {"run", catalogFile, "--defect", "retry-no-swep"},
		`(did you mean "idle-at-limit"?)`:          {"repro", "idle-at-limt"},
		`(did you mean "--seed"?)`:                 {"run", catalogFile, "--sead", "1"},
		"unknown backend":                          {"run", catalogFile, "--backend", "kind"},
		"give either the names":                    {"repro"},
		"run takes one file":                       {"run"},
		"unknown command":                          {"lsit"},
	} {
		p := call(t, args...)
		assert.Equal(t, status.BadInput, p.code, want)
		assert.Contains(t, p.stderr, want)
		assert.Empty(t, p.stdout)
	}
}

func TestEnvNamesTheOverlay(t *testing.T) {
	assert.Contains(t, callForJSON[map[string]string](t, status.Held, "env")["GOFLAGS"], "-overlay=")
}
