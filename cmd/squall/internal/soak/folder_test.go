package soak

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/squall/squall/internal/report"
	"github.com/squall/squall/internal/worker"
	"github.com/squall/squall/scenarios"
)

func newTestRecord() *Record {
	return &Record{
		Format: formatName, Version: formatVersion, Build: "1", Limits: Limits{Runs: 100},
		Plan:   Plan{Target: "spark", Defects: []string{"a"}, Shard: Shard{Count: 2}},
		Suites: []*Suite{{Suite: worker.Suite{ID: "Squall", Exact: true}}},
		Fired:  map[string]int{}, Judged: map[string]int{}, Matrix: map[string]map[string]int{},
	}
}

func failing(cause string, steps int) outcome {
	return outcome{Result: worker.Result{
		Scenario: "{apiVersion: squall/v1, kind: Scenario, steps: [" + strings.Repeat("{wait: 1s}, ", steps) + "]}",
		Failure:  &worker.Failure{Problem: worker.Problem{Invariant: "../odd name", Cause: cause}, Steps: steps},
		Fired:    map[string]int{"throttle": 3}, Judged: []string{"converges"},
	}}
}

func addAll(t *testing.T, r *Record, outcomes ...outcome) *Record {
	for _, o := range outcomes {
		found, err := r.add(0, uint64(r.Runs()), o)
		require.NoError(t, err)
		for _, group := range found {
			group.Settled = true
		}
	}
	return r
}

func TestOnlyTheSameUnfinishedSearchGoesOn(t *testing.T) {
	for name, c := range map[string]struct {
		change func(earlier, fresh *Record)
		goesOn bool
	}{
		"the same command":        {func(_, _ *Record) {}, true},
		"another random seed":     {func(_, r *Record) { r.FirstSeed = 9 }, true},
		"a later limit":           {func(_, r *Record) { r.Limits.Runs = 500 }, true},
		"killed at its limit":     {func(e, r *Record) { e.Limits.Runs, r.Limits.Runs = 2, 2 }, true},
		"a limit that is passed":  {func(_, r *Record) { r.Limits.Runs = 1 }, false},
		"finished":                {func(e, _ *Record) { e.Finished = true }, false},
		"a given seed":            {func(_, r *Record) { r.Plan.Seed = new(uint64(0)) }, false},
		"no defect":               {func(_, r *Record) { r.Plan.Defects = nil }, false},
		"another shard":           {func(_, r *Record) { r.Plan.Shard.Index = 1 }, false},
		"failing fast":            {func(_, r *Record) { r.Plan.FailFast = true }, false},
		"another build":           {func(_, r *Record) { r.Build = "2" }, false},
		"another suite":           {func(_, r *Record) { r.Suites[0].ID = "Other" }, false},
		"changed samples":         {func(e, r *Record) { e.Suites[0].Inputs, r.Suites[0].Inputs = "a", "b" }, false},
		"the same samples":        {func(e, r *Record) { e.Suites[0].Inputs, r.Suites[0].Inputs = "a", "a" }, true},
		"no digest of samples":    {func(_, r *Record) { r.Suites[0].Inputs = "a" }, true},
		"another format's folder": {func(e, _ *Record) { e.Version++ }, false},
	} {
		t.Run(name, func(t *testing.T) {
			out, fresh := t.TempDir(), newTestRecord()
			earlier, lock, err := claim(out, newTestRecord())
			require.NoError(t, err)
			c.change(addAll(t, earlier, failing("x", 1), outcome{}), fresh)
			require.NoError(t, earlier.save())
			require.NoError(t, lock.Close())

			got, lock, err := claim(out, fresh)
			require.NoError(t, err)
			require.NoError(t, got.save())
			require.NoError(t, lock.Close())
			assert.Equal(t, c.goesOn, got.Dir == earlier.Dir)
			assert.Equal(t, c.goesOn, got.Runs() > 0)
			assert.FileExists(t, earlier.path(earlier.Findings[0]))
		})
	}
}

func TestTwoSoaksAtOnceGetAFolderEach(t *testing.T) {
	out := t.TempDir()
	first, firstLock, err := claim(out, newTestRecord())
	require.NoError(t, err)
	require.NoError(t, first.save())
	second, secondLock, err := claim(out, newTestRecord())
	require.NoError(t, err)
	assert.Equal(t, first.Dir+".2", second.Dir)
	require.NoError(t, firstLock.Close())
	require.NoError(t, secondLock.Close())
}

func TestAGroupKeepsItsSmallestScenarioInOneFile(t *testing.T) {
	r := addAll(t, newTestRecord(), failing("x", 3), failing("y", 5), failing("x", 2), failing("x", 4))
	r.Dir = t.TempDir()
	require.NoError(t, r.save())
	findings := r.Summary([]string{"squall"}).Findings
	require.Len(t, findings, 2)
	assert.Equal(t, []int{3, 2, 2}, []int{findings[0].Count, findings[0].Steps, int(findings[0].Seed)})
	assert.Equal(t, filepath.Join(r.Dir, "findings"), filepath.Dir(findings[0].File))
	saved, err := scenarios.Load(findings[0].File)
	require.NoError(t, err)
	assert.Len(t, saved.Steps, 2)
	assert.Equal(t, []string{"spark", "a", "exact"}, []string{saved.Target, saved.Defects[0], saved.Finding.Runtime})
}

func TestCausesThatNeverRepeatDoNotGrowTheRecord(t *testing.T) {
	r := newTestRecord()
	for i := range mostGroups + 50 {
		addAll(t, r, failing(fmt.Sprint(i), 1))
	}
	require.Len(t, r.Findings, mostGroups+1)
	assert.Equal(t, 50, r.Findings[mostGroups].Count)
}

func TestASampleThatIsAlwaysRefusedIsNoPass(t *testing.T) {
	run := func(sample worker.Sample) outcome {
		return outcome{Result: worker.Result{Reconciled: true, Fired: map[string]int{"throttle": 1}, Samples: map[string]worker.Sample{"widgets/a": sample}}}
	}
	refused := run(worker.Sample{Refusals: 1, Reason: "spec.size: too big"})
	r := addAll(t, newTestRecord(), refused, refused)
	assert.Empty(t, r.untested())
	assert.Contains(t, addAll(t, r, refused).untested()[0], "widgets/a was never accepted in 3 runs, so it was not tested: spec.size: too big")
	assert.Empty(t, addAll(t, r, run(worker.Sample{Accepted: true}), refused, refused, refused).untested())
}

func TestShardsMergeAndCopiesDoNot(t *testing.T) {
	first := addAll(t, newTestRecord(), failing("x", 3), failing("y", 1))
	shorter := addAll(t, newTestRecord(), failing("x", 3))
	second := addAll(t, newTestRecord(), failing("x", 2), outcome{Result: worker.Result{Inconclusive: "not modelled: exec"}})
	second.Plan.Shard.Index = 1
	merged := Merge(Distinct([]*Record{shorter, first, second, first}), nil)
	assert.Equal(t, []int{4, 4, 3, 3}, []int{merged.Runs, merged.Exact, merged.Fired["throttle"], merged.Matrix["throttle"]["converges"]})
	assert.Equal(t, map[string]int{"not modelled: exec": 1}, merged.Inconclusive)
	require.Len(t, merged.Findings, 2)
	assert.Equal(t, []int{2, 2}, []int{merged.Findings[0].Count, merged.Findings[0].Steps})

	second.Plan.Defects = []string{"b"}
	assert.Len(t, Merge([]*Record{first, second}, nil).Findings, 3, "two operators share no finding")
	assert.Len(t, BySubject([]*Record{first, second, shorter}), 2)
}

func TestABadRecordNamesItsFile(t *testing.T) {
	for text, want := range map[string]string{
		`{"format": "squall-soak", "version": 2, "suites": 1}`: ": the format's version is 2, but this release reads 1: upgrade Squall",
		"{\n" + `"format": "squall-soak", "vers`:               ":2: not a soak's record",
		"{\n\n" + `"suites": 1}`:                               ":3: not a soak's record",
		strings.Repeat("[", 20_000):                            ":1: not a soak's record",
		"\ufeff" + `{"format": "squall-soak", "version": 1}`:   ": not a soak's record, or a damaged one",
	} {
		dir := t.TempDir()
		require.NoError(t, os.WriteFile(filepath.Join(dir, RecordFile), []byte(text), 0o600))
		_, err := Find(dir)
		assert.ErrorContains(t, err, filepath.Join(dir, RecordFile)+want)
	}
}

func FuzzRecord(f *testing.F) {
	r := newTestRecord()
	_, err := r.add(0, 1, failing("x", 1))
	require.NoError(f, err)
	seed, err := json.Marshal(r)
	require.NoError(f, err)
	f.Add(seed)
	f.Fuzz(func(t *testing.T, data []byte) {
		r, err := parseRecord(RecordFile, data)
		if err != nil {
			assert.True(t, strings.HasPrefix(err.Error(), RecordFile+":"), err.Error())
			return
		}
		assert.NotEmpty(t, r.Summary(nil).String())
		merged := Merge(Distinct([]*Record{r, r}), nil)
		assert.NoError(t, errors.Join(report.SoakHTML(io.Discard, merged, "."), report.JUnit(io.Discard, []report.Soak{merged}, nil)))
	})
}

func TestACrashIsFoundInAFloodOfOutput(t *testing.T) {
	var stderr output
	flood := strings.Repeat("a line of the operator's log\n", 10_000)
	for line := range strings.Lines("panic: only a log line\n" + flood + "panic: boom\n\ngoroutine 1:\nexample.com/op.F()\n\t/src/op/f.go:7 +0x1\n" + flood) {
		_, _ = stderr.Write([]byte(line))
	}
	assert.LessOrEqual(t, len(stderr.text), 4*keptOutput)
	d := diagnose("exit status 2", false, stderr.String(), "")
	assert.Equal(t, []string{"the process died: panic: boom", "op/f.go:7"}, []string{d.message, d.cause})
	assert.Equal(t, "exit status 1", diagnose("exit status 1", false, stderr.String(), "").cause)
	assert.Empty(t, diagnoseIsolated("the process for seed 1 ended with no result (signal: killed):\n").cause)
	assert.Equal(t, "exit status 3", diagnoseIsolated("the process for seed 1 ended with no result (exit status 3):\nbye").cause)
}

func TestADuplicateKeepsItsOwnFinding(t *testing.T) {
	longer := addAll(t, newTestRecord(), failing("x", 1), outcome{}, outcome{})
	shorter := addAll(t, newTestRecord(), failing("x", 1), failing("race", 1))
	longer.Finished = true
	merged := Merge(Distinct([]*Record{shorter, longer, shorter}), nil)
	require.Len(t, merged.Findings, 2)
	assert.Equal(t, []int{3, 1, 1}, []int{merged.Runs, merged.Findings[0].Count, merged.Findings[1].Count})
	assert.Empty(t, merged.Unfinished)
}

func TestOnlyAWholeSearchPasses(t *testing.T) {
	var shards []*Record
	for index := range uint64(3) {
		r := addAll(t, newTestRecord(), outcome{Result: worker.Result{Reconciled: true, Fired: map[string]int{"throttle": 1}}})
		r.Plan.Shard, r.Finished, r.Dir = Shard{index, 3}, true, fmt.Sprint("shard", index)
		shards = append(shards, r)
	}
	assert.Equal(t, report.Pass, Merge(shards, nil).Verdict())
	part := Merge(shards[1:2], nil)
	assert.Equal(t, report.Inconclusive, part.Verdict())
	assert.Equal(t, []string{"missing from the 3 shards of spark+a: 0 2"}, part.Gaps())
	shards[1].Finished = false
	assert.Equal(t, []string{"unfinished: shard1"}, Merge(shards, nil).Gaps())
}

func TestCenturiesOfSimulatedTimeAddUp(t *testing.T) {
	long := outcome{Result: worker.Result{Simulated: 100_000 * 24 * time.Hour}}
	r := addAll(t, newTestRecord(), long, long)
	assert.Contains(t, r.Summary(nil).String(), "200000.0 days simulated")
	assert.Equal(t, "400000.0 days", Merge([]*Record{r, r}, nil).Simulated())
}

const scenarioWithSecret = `{apiVersion: squall/v1, kind: Scenario, manifests: [
  {apiVersion: v1, kind: Secret, metadata: {name: db}, stringData: {a: hunter2-hunter2, b: "hunter2\nsecond line"}}]}`

func TestADeathShowsNoSecret(t *testing.T) {
	for _, d := range []*death{
		diagnose("exit status 2", false, "panic: hunter2-hunter2\n", ""),
		diagnose("exit status 2", false, "panic: hunter2\nsecond line\n", ""),
		diagnose("exit status 1", false, strings.Repeat("x", 290)+"hunter2-hunter2\n", ""),
		diagnose("exit status 1", false, "", "--- FAIL: T\nhunter2-hunter2\n"),
		diagnose("exit status 2", false, "hunter2\nfatal error: send from outside bubble\nhunter2-hunter2\n", ""),
	} {
		o := fatalOutcome(d, announcement{scenario: scenarioWithSecret}, 1)
		shown := fmt.Sprint(o.Failure, o.Inconclusive)
		assert.NotContains(t, shown, "hunter2")
		assert.Contains(t, shown, "REDACTED")
	}
}

func TestACrashOutlivesAnUnluckyRetry(t *testing.T) {
	crash := diagnose("exit status 2", false, "panic: boom\n", "")
	for _, d := range []*death{telling(crash, overMemory(), scenarioWithSecret), telling(overMemory(), crash, scenarioWithSecret)} {
		o := fatalOutcome(d, announcement{scenario: scenarioWithSecret}, 2)
		require.NotNil(t, o.Failure)
		assert.Equal(t, "the process died: panic: boom", o.Failure.Message)
	}
	unknown := fatalOutcome(telling(crash, overMemory(), ""), announcement{}, 2).Inconclusive
	assert.Contains(t, unknown, "the process died (panic)")
	assert.NotContains(t, unknown, "boom")
}
