package main

import (
	"bytes"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/squall/squall/cmd/squall/internal/status"
)

func TestReportOnTraces(t *testing.T) {
	dir := t.TempDir()
	faulty, fixed := filepath.Join(dir, "faulty.jsonl"), filepath.Join(dir, "fixed.jsonl")
	require.Equal(t, status.Violation, call(t, "run", catalogFile, "--trace", faulty).code)
	require.Equal(t, status.Held, call(t, "run", catalogFile, "--trace", fixed, "--no-defects").code)

	page := call(t, "report", fixed)
	assert.Equal(t, status.Held, page.code)
	assert.Contains(t, page.stdout, "</html>")
	both := call(t, "report", dir, "--format", "junit")
	assert.Equal(t, status.Violation, both.code)
	assert.Contains(t, both.stdout, `tests="2" failures="1"`)
	assert.Contains(t, both.stdout, `type="retry-after"`, "only Spark's own rules make this more than a warning")

	whole, err := os.ReadFile(fixed)
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(fixed, whole[:bytes.LastIndexByte(whole[:len(whole)*3/4], '\n')+1], 0o600))
	cut := call(t, "report", fixed, "--format", "junit")
	assert.Equal(t, status.BadInput, cut.code)
	assert.Contains(t, cut.stderr, "the file was cut off after")

	early := `{"format":"squall-trace","version":1,"events":1}` + "\n" + `{"type":"phase","name":"workload"}`
	unfinished := call(t, "report", fileWith(t, early), "--format", "junit")
	assert.Equal(t, status.Inconclusive, unfinished.code)
	assert.Contains(t, unfinished.stdout, "the trace ends before its run did")
}

func TestATraceKeepsItsVerdictAndAnOlderOneIsNoPass(t *testing.T) {
	file := filepath.Join(t.TempDir(), "run.jsonl")
	require.Equal(t, status.Violation, call(t, "run", filepath.Join(samples, sampleFinding), "--trace", file).code)
	kept := call(t, "report", file)
	assert.Equal(t, status.Violation, kept.code, "only a comparison finds fault with this run")
	assert.Contains(t, kept.stdout, "in the two runs")
	assert.Empty(t, kept.stderr)

	require.Equal(t, status.Held, call(t, "run", filepath.Join(samples, sampleFinding), "--trace", file, "--no-defects").code)
	whole, err := os.ReadFile(file)
	require.NoError(t, err)
	older := call(t, "report", fileWith(t, regexp.MustCompile(`,"verdict":.*`).ReplaceAllString(string(whole), "}")))
	assert.Equal(t, status.Inconclusive, older.code)
	assert.Contains(t, older.stdout, "could not be judged: the comparisons")
	assert.NotContains(t, older.stdout, "Every invariant held")
}

func TestReportRefusesBadInput(t *testing.T) {
	for want, args := range map[string][]string{
		"report takes traces or soak folders": nil,
		"absent: no such file":                {"absent"},
		"holds no soak":                       {t.TempDir()},
		":1: not a Squall trace":              {catalogFile},
		"must be html or junit":               {catalogFile, "--format", "pdf"},
	} {
		got := call(t, append([]string{"report"}, args...)...)
		assert.Equal(t, status.BadInput, got.code, want)
		assert.Contains(t, got.stderr, want)
	}
}
