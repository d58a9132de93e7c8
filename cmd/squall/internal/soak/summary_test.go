package soak

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/squall/squall/internal/report"
	"github.com/squall/squall/internal/worker"
)

func TestAPassSaysWhatItLeftUntried(t *testing.T) {
	abstained := []worker.Problem{{Invariant: "converges", Message: "no reference"}}
	r := savedIn(t, t.TempDir(), addAll(t, newTestRecord(),
		outcome{Result: worker.Result{Reconciled: true, Abstained: abstained, Refused: []string{"edit a: immutable", "edit a: immutable"}}},
		outcome{Result: worker.Result{Abstained: abstained, Fired: map[string]int{"throttle": 1}}}))
	r, err := Load(r.Dir)
	require.NoError(t, err)
	s := r.Summary(nil)
	assert.Contains(t, s.String(), "converges abstained in 2 runs: no reference\nrefused in 1 run: edit a: immutable\nno fault fired in 1 run\npass: ")
	document, err := json.Marshal(s)
	require.NoError(t, err)
	assert.Contains(t, string(document),
		`"abstained":[{"invariant":"converges","reason":"no reference","runs":2}],"refusedSteps":[{"step":"edit a: immutable","runs":1}],"runsWithoutFault":1`)

	assert.Equal(t, report.Untried{
		Abstained:        []report.Abstention{{Invariant: "converges", Reason: "no reference", Runs: 4}},
		RefusedSteps:     []report.RefusedStep{{Step: "edit a: immutable", Runs: 2}},
		RunsWithoutFault: 2,
	}, Merge([]*Record{r, r}, nil).Untried)
}

func TestAnOperatorsTextCannotMoveTheCursor(t *testing.T) {
	const text, escaped = "a\x1b[2J\rb", `a\x1b[2J\rb`
	var line strings.Builder
	(&progress{out: &line}).say("found: %s", text+"\n")
	assert.Equal(t, "found: "+escaped+`\n`+"\n", line.String())

	died := failing("x", 1)
	died.Failure.Story = text
	r := addAll(t, newTestRecord(), died, outcome{Result: worker.Result{Inconclusive: text, Warnings: []worker.Problem{{Message: text}}}})
	assert.Equal(t, 3, strings.Count(r.Summary(nil).String(), escaped))
}

func TestAReportSaysWhereToReplay(t *testing.T) {
	dir := t.TempDir()
	t.Chdir(dir)
	r := savedIn(t, ".", addAll(t, newTestRecord(), failing("x", 1)))
	assert.Equal(t, dir, Merge([]*Record{r}, nil).Findings[0].ReplayIn)
	r.Suites[0].Package = "example.com/operator"
	assert.Equal(t, "the module that holds example.com/operator", Merge([]*Record{r}, nil).Findings[0].ReplayIn)
}

func TestAPageStandsOnlyForTheScenarioThatItShows(t *testing.T) {
	r := savedIn(t, t.TempDir(), addAll(t, newTestRecord(), failing("x", 3)))
	shrunk := failing("x", 2)
	shrunk.Page = "<html>"
	s := supervisor{Options: &Options{}, record: r}
	require.NoError(t, s.finishShrinking(job{group: r.Findings[0], outcome: shrunk}))
	r, err := Load(r.Dir)
	require.NoError(t, err)
	page := Merge([]*Record{r}, nil).Findings[0].Page
	assert.Equal(t, "<html>", readText(page))
	assert.Contains(t, r.Files(), page)
	assert.Contains(t, r.Summary(nil).String(), page)

	assert.Empty(t, addAll(t, r, failing("x", 1)).Summary(nil).Findings[0].Page)
}
