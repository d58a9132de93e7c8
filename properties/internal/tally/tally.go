// Package tally counts what a search has tried, so that a pass can say what it is worth.
package tally

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/squall/squall/internal/report"
	"github.com/squall/squall/internal/text/words"
	"github.com/squall/squall/internal/worker"
	"github.com/squall/squall/properties/internal/search"
)

// Tally is the runs of one suite. The zero value is ready for use.
type Tally struct {
	Summary
	worker.Proof
	Progress search.Progress

	simulated     time.Duration
	fired, judged map[string]int
}

// Add counts one run of the search. number is the one that repeats it.
func (t *Tally) Add(number uint64, result worker.Result) {
	if t.Runs++; t.Runs == 1 {
		t.fired, t.judged = map[string]int{}, map[string]int{}
	}
	t.simulated += result.Simulated
	t.SimulatedSeconds = t.simulated.Seconds()
	t.Proof.Add(result)
	t.Untried.Add(report.UntriedIn(result))
	for kind, times := range result.Fired {
		t.fired[kind] += times
		t.FaultsFired += times
	}
	for _, invariant := range result.Judged {
		t.judged[invariant]++
	}
	for _, warning := range result.Warnings {
		Count(&t.Warnings, warning, number)
	}
	for _, note := range result.Notes {
		t.Note(note)
	}
}

// Note keeps a remark once.
func (t *Tally) Note(note string) {
	const most = 20
	if len(t.Notes) < most && !slices.Contains(t.Notes, note) {
		t.Notes = append(t.Notes, note)
	}
}

// shownOfEach keeps a summary to a screen. The JSON has all.
const shownOfEach = 8

func (t *Tally) String() string {
	runtime := "stock"
	if t.Exact {
		runtime = "exact"
	}
	lines := []string{
		fmt.Sprintf("%s of %d planned, on the %s runtime, %v simulated", words.Count(t.Runs, "run"), t.Planned, runtime, t.simulated.Round(time.Second)),
		t.sites(),
		"faults fired: " + counts(t.fired),
		"invariants with something to judge: " + counts(t.judged),
	}
	lines = append(lines, t.Lines(shownOfEach)...)
	if left := t.Progress.Unchanged; len(left) > 0 {
		lines = append(lines, fmt.Sprintf("%s never changed: %s", words.Count(len(left), "spec field"), words.Some(left, shownOfEach)))
	}
	if unused := t.UnusedPermissions; len(unused) > 0 {
		lines = append(lines, "permissions that no run used:\n  "+strings.Join(unused, "\n  "))
	}
	for _, known := range t.Known {
		lines = append(lines, fmt.Sprintf("known bug, hit in %s: %s: %s", words.Count(known.Count, "run"), known.Invariant, words.Brief(known.Message)))
	}
	for _, warning := range t.Warnings[:min(len(t.Warnings), shownOfEach)] {
		lines = append(lines, fmt.Sprintf("warning in %s, %s: %s", words.Count(warning.Count, "run"), warning.Invariant, words.Brief(warning.Message)))
	}
	if more := len(t.Warnings) - shownOfEach; more > 0 {
		lines = append(lines, fmt.Sprintf("and %s, which -squall.json lists", words.Count(more, "more warning")))
	}
	for _, note := range t.Notes {
		lines = append(lines, "note: "+note)
	}
	return report.PrintableLines(strings.Join(lines, "\n"))
}

func (t *Tally) sites() string {
	p := t.Progress
	if p.Done == p.Sites {
		return fmt.Sprintf("all %s were tried with every single fault", words.Count(p.Sites, "site"))
	}
	return fmt.Sprintf("of %s, %d were tried with some single faults and %d with every one; -squall.runs=%d tries them all", words.Count(p.Sites, "site"), p.Begun-p.Done, p.Done, t.Planned)
}

func counts(byName map[string]int) string {
	if len(byName) == 0 {
		return "none"
	}
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		parts = append(parts, fmt.Sprintf("%s %d", name, byName[name]))
	}
	return strings.Join(parts, ", ")
}
