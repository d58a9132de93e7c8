package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/squall/squall/cmd/squall/internal/soak"
	"github.com/squall/squall/cmd/squall/internal/status"
	"github.com/squall/squall/faults"
	"github.com/squall/squall/internal/report"
	"github.com/squall/squall/properties"
	"github.com/squall/squall/scenarios"
	"github.com/squall/squall/sim/trace"
)

// The first release with each format wrote these files, and every later one must open them whole. Never
// change them or make them again: a new version of a format gets a folder beside theirs.
const (
	samples       = "testdata/v1"
	sampleDefect  = "lost-reply-as-failure"
	sampleSoak    = "soaks/lost-reply-as-failure+lost-reply-as-failure-seed1"
	sampleFinding = sampleSoak + "/findings/same-outcome-b89e46ea.yaml"
)

func readSample(t testing.TB, name string) []byte {
	data, err := os.ReadFile(filepath.Join(samples, name))
	require.NoError(t, err)
	return data
}

// assertKept checks that again, in YAML or JSON, has all that saved has. It may have more keys.
func assertKept(t *testing.T, saved, again []byte) {
	t.Helper()
	leaves := func(text []byte) map[string]any {
		var root any
		require.NoError(t, yaml.Unmarshal(text, &root, func(d *json.Decoder) *json.Decoder { d.UseNumber(); return d }))
		found := map[string]any{}
		addLeaves(found, "", root)
		return found
	}
	assert.Subset(t, leaves(again), leaves(saved))
}

func addLeaves(found map[string]any, path string, value any) {
	switch value := value.(type) {
	case map[string]any:
		for key, item := range value {
			addLeaves(found, path+"."+key, item)
		}
	case []any:
		found[path+" has"] = len(value)
		for i, item := range value {
			addLeaves(found, fmt.Sprintf("%s[%d]", path, i), item)
		}
	default:
		found[path] = value
	}
}

func contentOf(t *testing.T, folder string) map[string]string {
	files := map[string]string{}
	require.NoError(t, fs.WalkDir(os.DirFS(folder), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := os.ReadFile(filepath.Join(folder, name))
		files[name] = string(data)
		return err
	}))
	return files
}

func copySamples(t *testing.T) string {
	folder := t.TempDir()
	require.NoError(t, os.CopyFS(folder, os.DirFS(samples)))
	return folder
}

func replaceIn(t *testing.T, path, old, new string) {
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	require.Contains(t, string(data), old)
	require.NoError(t, os.WriteFile(path, []byte(strings.Replace(string(data), old, new, 1)), 0o600))
}

func TestAV1ScenarioOpensWhole(t *testing.T) {
	s, err := scenarios.Load(filepath.Join(samples, "scenario.yaml"))
	require.NoError(t, err)
	assert.Equal(t, []string{"every-key", "Uses every key.\nIt is read, and not played.", "spark"}, []string{s.Name, s.Description, s.Target})
	assert.Equal(t, []string{"retry-no-sweep", "idle-at-limit"}, s.Defects)
	assert.Equal(t, &scenarios.Finding{Invariant: "converges", Message: "it said: no", Cause: "pkg/file.go:88", Runtime: "exact", Known: true}, s.Finding)
	assert.Equal(t, uint64(1<<64-1), s.Seed)
	assert.Equal(t, []scenarios.Step{
		{Apply: "ConfigMap/team/a", Wait: 1500 * time.Millisecond},
		{Edit: "ConfigMap/a", Patch: map[string]any{"data": map[string]any{"colour": nil, "size": "2"}}, Settle: true},
		{Churn: "ConfigMap/a", Times: 2, Lifetime: time.Minute},
		{Do: "rotate", Args: map[string]string{"key": "yes"}},
		{Delete: "ConfigMap/a"},
	}, s.Steps)
	assert.Equal(t, []faults.Fault{
		{
			Kind:  "server-error",
			Match: trace.Match{Process: "operator*", Verb: "update", Resource: "pods/status", Namespace: "team", Name: "web-*", Labels: map[string]string{"app": "web"}},
			After: &trace.Match{Verb: "create", Resource: "pods"},
			Nth:   2, Delay: 3 * time.Second, For: time.Hour, Times: 4, Skip: 5, RetryAfter: 6 * time.Second, Hint: "body", Code: 503,
		},
		{Kind: "latency", Lag: 7 * time.Second},
		{Kind: "preemption", Notice: 8 * time.Second, Down: 9 * time.Second},
		{Kind: "container-exit", Runs: 10 * time.Second},
		{Kind: "clock-skew", Offset: -11 * time.Second},
		{Kind: "crash", Match: trace.Match{Verb: "write"}, Before: true},
		{Kind: "eviction", Every: 12 * time.Second},
	}, s.Faults)
	require.Len(t, s.Manifests, 1)
	assert.Equal(t, map[string]any{"colour": "on", "script": "one\n\ttwo\n"}, s.Manifests[0].Object["data"])
	assertKept(t, readSample(t, "scenario.yaml"), []byte(s.String()))
}

func TestAV1SnapshotIsRestored(t *testing.T) {
	const pattern = "upgrade-changes-selector"
	saved := readSample(t, "snapshot.yaml")
	s, err := scenarios.Parse("snapshot.yaml", saved)
	require.NoError(t, err)
	assertKept(t, saved, []byte(s.String()))

	path := filepath.Join(t.TempDir(), "snapshot.yaml")
	require.NoError(t, os.WriteFile(path, append(saved, "target: "+pattern+"\n"...), 0o600))
	assert.Empty(t, callForJSON[runResult](t, status.Held, "run", path).Violations)
	// Only a Deployment that was restored has the old selector.
	assert.Contains(t, callForJSON[runResult](t, status.Violation, "run", path, "--defect", pattern).Violations[0].Message, "field is immutable")
}

func TestAV1FindingReplays(t *testing.T) {
	path := filepath.Join(samples, sampleFinding)
	s, err := scenarios.Load(path)
	require.NoError(t, err)
	assertKept(t, readSample(t, sampleFinding), []byte(s.String()))

	result := callForJSON[runResult](t, status.Violation, "run", path)
	assert.Equal(t, []any{uint64(26), 1, "same-outcome"}, []any{result.Seed, result.FaultsFired, result.Violations[0].Invariant})
	assert.Equal(t, status.Held, call(t, "run", path, "--no-defects").code)
}

func TestAV1TraceOpensWhole(t *testing.T) {
	saved := readSample(t, "trace.jsonl")
	record, err := trace.Load("trace.jsonl", bytes.NewReader(saved))
	require.NoError(t, err)
	assert.Equal(t, []any{uint64(7), true, 2000, "d1ae60c916138c6ac3afdd855402acd6"}, []any{record.Seed, record.Exact, record.Start.Year(), record.Digest()})
	counts := map[trace.Type]int{}
	for _, event := range record.Events {
		counts[event.Type]++
	}
	assert.Equal(t, map[trace.Type]int{
		trace.Phase: 3, trace.Step: 2, trace.Settled: 1, trace.Busy: 1, trace.Request: 8, trace.Response: 8, trace.Write: 16, trace.Delivery: 3, trace.WatchEnd: 1,
		trace.Fault: 1, trace.Process: 1, trace.Log: 2, trace.Fact: 1, trace.Dial: 1, trace.Sample: 2, trace.Unmodelled: 1, trace.Note: 2,
	}, counts)
	update, throttled := record.WriteOf(trace.Version{Revision: 16}), record.Events[21]
	assert.Equal(t, "update configmaps/web", update.Call.String())
	assert.Equal(t, []string{"red", "blue"}, []string{update.Change.Previous.(*corev1.ConfigMap).Data["colour"], update.Change.Object.(*corev1.ConfigMap).Data["colour"]})
	assert.Equal(t, map[string]any{"size": int64(1<<53 + 1)}, record.Object(trace.Version{Revision: 13}).(*unstructured.Unstructured).Object["spec"])
	assert.Equal(t, []time.Duration{2007027838, 2 * time.Second}, []time.Duration{throttled.At, throttled.Reply.RetryAfter})

	var again bytes.Buffer
	require.NoError(t, record.Save(&again))
	asList := func(lines []byte) []byte {
		return fmt.Appendf(nil, "[%s]", bytes.ReplaceAll(bytes.TrimSpace(lines), []byte("\n"), []byte(",")))
	}
	assertKept(t, asList(saved), asList(again.Bytes()))

	reported := call(t, "report", filepath.Join(samples, "trace.jsonl"))
	assert.Equal(t, status.Inconclusive, reported.code)
	assert.Contains(t, reported.stdout, "not modelled: the controller that fills endpoints")
}

func TestV1SoaksOpenWholeAndReport(t *testing.T) {
	records, err := soak.Find(samples)
	require.NoError(t, err)
	require.Len(t, records, 2)
	for _, record := range records {
		again, err := json.Marshal(record)
		require.NoError(t, err)
		files := contentOf(t, record.Dir)
		assertKept(t, []byte(files[soak.RecordFile]), again)
		assert.Equal(t, files[record.Findings[0].File], record.Findings[0].Scenario)
	}
	page := filepath.Join(t.TempDir(), "soak.html")
	result := callForJSON[reportResult](t, status.Violation, "report", filepath.Join(samples, "soaks"), "--out", page)
	assert.Equal(t, reportResult{
		Verdict: properties.Fail, File: page, Soaks: 2, Runs: 48, Findings: 2, Gaps: []string{"unfinished: " + filepath.Join(samples, sampleSoak)},
	}, result)
	text := contentOf(t, filepath.Dir(page))["soak.html"]
	assert.Contains(t, text, "reaches the server, but the reply is lost")
	assert.Contains(t, text, "giving up: Internal error occurred")
}

func TestAV1SoakGoesOnOnlyUnderTheBuildThatBeganIt(t *testing.T) {
	folder := copySamples(t)
	out, dir := filepath.Join(folder, "soaks"), filepath.Join(folder, sampleSoak)
	command := []string{"soak", "--defect", sampleDefect, "--seed", "1", "--workers", "1", "--out", out, "--runs"}
	afresh := call(t, append(command, "1")...)
	assert.Contains(t, afresh.stderr, "leaving alone "+dir+": another build began it")
	assert.Equal(t, contentOf(t, filepath.Join(samples, sampleSoak)), contentOf(t, dir))

	own, err := soak.Load(dir + ".2")
	require.NoError(t, err)
	replaceIn(t, filepath.Join(dir, soak.RecordFile), `"build": "5e30eec0"`, `"build": "`+own.Build+`"`)
	resumed := callForJSON[soak.Summary](t, status.Violation, append(command, "48")...)
	assert.Equal(t, []any{dir, 48, true}, []any{resumed.Folder, resumed.Runs, resumed.Finished})
	assert.Equal(t, filepath.Join(folder, sampleFinding), resumed.Findings[0].File)
	assert.GreaterOrEqual(t, resumed.Findings[0].Count, 3)
	assert.GreaterOrEqual(t, resumed.FaultsFired, 211)
}

func TestALaterVersionIsRefusedAndLeftAsItIs(t *testing.T) {
	folder := copySamples(t)
	in := func(name string) string { return filepath.Join(folder, name) }
	replaceIn(t, in(sampleFinding), "squall/v1", "squall/v2\nnewKey: 1")
	replaceIn(t, in("trace.jsonl"), `"version":1`, `"version":2`)
	replaceIn(t, in(sampleSoak+"/"+soak.RecordFile), `"version": 1`, `"version": 2`)
	before, soakBefore := contentOf(t, folder), contentOf(t, in(sampleSoak))
	for _, args := range [][]string{{"run", in(sampleFinding)}, {"serve", in(sampleFinding)}, {"report", in("trace.jsonl")}, {"report", in(sampleSoak)}} {
		got := call(t, args...)
		assert.Equal(t, status.BadInput, got.code, args)
		assert.Contains(t, got.stderr, args[1])
		assert.Contains(t, got.stderr, "upgrade Squall")
	}
	assert.Equal(t, before, contentOf(t, folder))

	beside := call(t, "soak", "--defect", sampleDefect, "--seed", "1", "--workers", "1", "--runs", "1", "--out", in("soaks"))
	assert.Contains(t, beside.stderr, "upgrade Squall")
	assert.Equal(t, soakBefore, contentOf(t, in(sampleSoak)))
}

// FuzzReport checks that whatever loads as a trace can be judged and shown.
func FuzzReport(f *testing.F) {
	f.Add(readSample(f, "trace.jsonl"))
	f.Fuzz(func(t *testing.T, data []byte) {
		if record, err := trace.Load("t.jsonl", bytes.NewReader(data)); err == nil {
			run := runOf("t.jsonl", record, properties.Rules{})
			assert.NoError(t, report.HTML(io.Discard, run))
			assert.NoError(t, report.JUnit(io.Discard, nil, []report.Run{run}))
		}
	})
}
