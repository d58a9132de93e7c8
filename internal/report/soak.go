package report

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"math"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/squall/squall/internal/text/redact"
)

type soakView struct {
	Soak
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

// Verdict is the one verdict of a soak, for its page, its JUnit suite and an exit status.
func (s Soak) Verdict() string {
	switch {
	case len(s.Findings) > 0:
		return Fail
	case s.doubt() != "":
		return Inconclusive
	}
	return Pass
}

// doubt is the first reason why the soak would be no pass even with no finding.
func (s Soak) doubt() string {
	switch gaps := s.Gaps(); {
	case len(gaps) > 0:
		return gaps[0]
	case len(s.Inconclusive) > 0:
		return "not every run was conclusive"
	case s.Runs == 0:
		return "no run was finished"
	}
	return ""
}

// Gaps says which parts of the search were not done.
func (s Soak) Gaps() []string {
	const mostIndexes = 64
	var gaps []string
	for _, name := range s.Unfinished {
		gaps = append(gaps, Printable("unfinished: "+name))
	}
	for _, m := range s.MissingShards {
		indexes := strings.Trim(fmt.Sprint(m.Indexes[:min(len(m.Indexes), mostIndexes)]), "[]")
		if more := len(m.Indexes) - mostIndexes; more > 0 {
			indexes += " and " + count(more) + " more"
		}
		gaps = append(gaps, Printable(fmt.Sprintf("missing from the %d shards of %s: %s", m.Count, m.Subject, indexes)))
	}
	return gaps
}

// Simulated is the simulated time in words.
func (s Soak) Simulated() string {
	const day = 24 * 60 * 60
	if s.SimulatedSeconds >= 2*day {
		return fmt.Sprintf("%.1f days", s.SimulatedSeconds/day)
	}
	return duration(time.Duration(s.SimulatedSeconds * float64(time.Second)))
}

// SoakHTML writes one page for a soak. Its links to the findings' pages lead from dir.
func SoakHTML(w io.Writer, s Soak, dir string) error {
	view := newSoakView(s)
	for i, f := range s.Findings {
		if f.Page == "" {
			continue
		}
		var err error
		if view.Findings[i].Page, err = relativeLink(dir, f.Page); err != nil {
			return err
		}
	}
	return writePage(w, "soak.html", view.Title, []string{"dom.js", "theme.js"}, []string{"base.css", "soak.css"}, view)
}

// relativeLink still works once a folder that holds both ends has been moved or downloaded.
func relativeLink(dir, file string) (string, error) {
	dir, dirErr := filepath.Abs(dir)
	file, fileErr := filepath.Abs(file)
	relative, err := filepath.Rel(dir, file)
	link := url.URL{Path: filepath.ToSlash(relative)}
	return link.String(), cmp.Or(dirErr, fileErr, err)
}

func newSoakView(s Soak) soakView {
	s.Title, s.Findings, s.Warnings = Printable(cmp.Or(s.Title, "soak")), redactFindings(s.Findings), redactFindings(s.Warnings)
	s.Untried = s.Sorted()
	v := soakView{Soak: s}
	for _, reason := range slices.Sorted(maps.Keys(s.Inconclusive)) {
		v.Reasons = append(v.Reasons, tally{reason, s.Inconclusive[reason]})
		v.InconclusiveRuns += s.Inconclusive[reason]
	}
	slices.SortStableFunc(v.Reasons, func(a, b tally) int { return cmp.Compare(b.Runs, a.Runs) })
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
