package report

import (
	"cmp"
	"io"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/squall/squall/internal/redact"
)

type soakView struct {
	Soak
	Verdict                 string
	InconclusiveRuns        int
	Reasons                 []tally
	Columns                 []tally
	Rows                    []matrixRow
	NeverFired, NeverJudged []string
	// Unmet counts the pairs of a fault that fired and an invariant that judged which never met.
	Unmet int
}

type tally struct {
	Name string
	Runs int
}

type matrixRow struct {
	tally
	Cells []matrixCell
}

type matrixCell struct {
	tally
	// Heat runs from 0, for no run, to 4.
	Heat int
}

// SoakHTML writes one self-contained page for a soak.
func SoakHTML(w io.Writer, s Soak) error {
	view := newSoakView(s)
	return writePage(w, "soak.html", view.Title, []string{"dom.js", "theme.js"}, []string{"base.css", "soak.css"}, view)
}

func newSoakView(s Soak) soakView {
	s.Title, s.Findings, s.Warnings = printable(cmp.Or(s.Title, "soak")), redactFindings(s.Findings), redactFindings(s.Warnings)
	v := soakView{Soak: s, Verdict: Pass}
	for _, reason := range slices.Sorted(maps.Keys(s.Inconclusive)) {
		v.Reasons = append(v.Reasons, tally{reason, s.Inconclusive[reason]})
		v.InconclusiveRuns += s.Inconclusive[reason]
	}
	slices.SortStableFunc(v.Reasons, func(a, b tally) int { return cmp.Compare(b.Runs, a.Runs) })
	switch {
	case len(s.Findings) > 0:
		v.Verdict = Fail
	case v.InconclusiveRuns >= s.Runs:
		v.Verdict = Inconclusive
	}
	v.fillMatrix()
	return v
}

func (v *soakView) fillMatrix() {
	// A name is reached if the totals or the matrix say so.
	fired, judged, most := map[string]int{}, map[string]int{}, 1
	maps.Copy(fired, v.Fired)
	maps.Copy(judged, v.Judged)
	for fault, row := range v.Matrix {
		for invariant, runs := range row {
			fired[fault], judged[invariant], most = max(fired[fault], runs), max(judged[invariant], runs), max(most, runs)
		}
	}
	var faults []tally
	faults, v.NeverFired = reached(v.Faults, fired)
	v.Columns, v.NeverJudged = reached(v.Invariants, judged)
	for _, fault := range faults {
		row := matrixRow{tally: fault}
		for _, invariant := range v.Columns {
			runs := v.Matrix[fault.Name][invariant.Name]
			if runs == 0 {
				v.Unmet++
			}
			heat := math.Ceil(4 * math.Log1p(float64(runs)) / math.Log1p(float64(most)))
			row.Cells = append(row.Cells, matrixCell{tally{invariant.Name, runs}, int(heat)})
		}
		v.Rows = append(v.Rows, row)
	}
}

// reached splits the known names, and after them any others that were counted.
func reached(known []string, runs map[string]int) (some []tally, never []string) {
	others := slices.DeleteFunc(slices.Sorted(maps.Keys(runs)), func(name string) bool { return slices.Contains(known, name) })
	for _, name := range slices.Concat(known, others) {
		if runs[name] > 0 {
			some = append(some, tally{name, runs[name]})
		} else {
			never = append(never, name)
		}
	}
	return some, never
}

func redactFindings(findings []Finding) []Finding {
	findings = slices.Clone(findings)
	for i := range findings {
		var secrets redact.Secrets
		f := &findings[i]
		f.Scenario = secrets.Document(f.Scenario)
		secrets.Strings(f)
	}
	return findings
}

// Lines is the story without its headline, which the page shows by itself.
func (f Finding) Lines() string {
	if headline, rest, _ := strings.Cut(f.Story, "\n"); strings.HasPrefix(headline, f.Invariant+":") {
		return strings.Trim(rest, "\n")
	}
	return f.Story
}
