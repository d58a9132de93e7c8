package soak

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/squall/squall/internal/report"
	"github.com/squall/squall/internal/text/redact"
	"github.com/squall/squall/internal/text/shell"
	"github.com/squall/squall/internal/text/words"
)

// mostShown bounds each list in the text, except that findings are all told.
const mostShown = 8

// Summary is a soak's result, as --json prints it.
type Summary struct {
	Verdict string `json:"verdict"`
	Subject string `json:"subject"`
	Seed    uint64 `json:"seed"`
	Shard   string `json:"shard"`
	Folder  string `json:"folder"`
	// Finished is false if the soak was cut short, and can go on.
	Finished         bool      `json:"finished"`
	Runs             int       `json:"runs"`
	Exact            bool      `json:"exact"`
	Inconclusive     int       `json:"inconclusive"`
	FaultsFired      int       `json:"faultsFired"`
	SimulatedSeconds float64   `json:"simulatedSeconds"`
	WallSeconds      float64   `json:"wallSeconds"`
	Repeated         int       `json:"repeated"`
	DigestMismatches []uint64  `json:"digestMismatches"`
	WorkersLost      int       `json:"workersLost"`
	Findings         []Finding `json:"findings"`
	InconclusiveRuns []Finding `json:"inconclusiveRuns"`
	Warnings         []Finding `json:"warnings"`
	// Untested says why suites proved nothing, though their runs passed.
	Untested []string `json:"untested"`
	report.Untried
	// Unreached is absent if the soak was stopped, by a signal or at its first finding.
	Unreached *report.Unreached `json:"unreached,omitempty"`

	record *Record
}

// Finding is a [Group] for those who read it.
type Finding struct {
	Invariant string `json:"invariant"`
	Cause     string `json:"cause"`
	Message   string `json:"message"`
	Count     int    `json:"count"`
	Seed      uint64 `json:"seed"`
	File      string `json:"file,omitempty"`
	Page      string `json:"page,omitempty"`
	Steps     int    `json:"steps"`
	Faults    int    `json:"faults"`
	Runtime   string `json:"runtime"`
	Suite     string `json:"suite,omitempty"`
	Replay    string `json:"replay,omitempty"`

	group    *Group
	replayIn string
}

// Summary takes the words that start the squall command, for commands to paste.
func (r *Record) Summary(squall []string) Summary {
	s := Summary{
		Verdict: report.Pass, Subject: r.Plan.Subject(), Seed: r.FirstSeed, Shard: r.Plan.Shard.String(), Folder: r.Dir, Finished: r.Finished,
		Runs: r.Runs(), Exact: r.exact(), Inconclusive: countRuns(r.Inconclusive), FaultsFired: r.FaultsFired,
		SimulatedSeconds: r.SimulatedSeconds, WallSeconds: r.Wall.Seconds(),
		Repeated: r.Repeated, DigestMismatches: append([]uint64{}, r.DifferedSeeds...), WorkersLost: r.WorkersLost,
		Findings: r.findings(r.Findings, squall), InconclusiveRuns: r.findings(r.Inconclusive, squall), Warnings: r.findings(r.Warnings, squall),
		Untested: r.untested(), Untried: r.Sorted(), Unreached: r.Unreached, record: r,
	}
	if len(s.Findings) > 0 {
		s.Verdict = report.Fail
	} else if s.Inconclusive > 0 || len(s.Untested) > 0 {
		s.Verdict = report.Inconclusive
	}
	return s
}

func (r *Record) findings(groups []*Group, squall []string) []Finding {
	findings := []Finding{}
	for _, g := range groups {
		suite := r.Suites[g.Suite]
		f := Finding{
			Invariant: g.Invariant, Cause: g.Cause, Message: g.Message, Count: g.Count, Seed: g.Seed,
			Steps: g.Steps, Faults: g.Faults, Runtime: suite.runtime(), group: g,
		}
		if suite.Package != "" {
			f.Suite = suite.String()
		}
		if g.File != "" && !g.unsaved {
			f.File, f.Replay, f.replayIn = r.path(g), r.replay(suite, r.path(g), squall), replayIn(suite)
		}
		if g.Paged {
			f.Page = r.pagePath(g)
		}
		findings = append(findings, f)
	}
	return findings
}

func (r *Record) replay(suite *Suite, file string, squall []string) string {
	if absolute, err := filepath.Abs(file); err == nil && (suite.Package != "" || strings.HasPrefix(file, "-")) {
		file = absolute // a test runs in its package's folder
	}
	if suite.Package == "" {
		return shell.Command(slices.Concat(squall, []string{"run", file})...)
	}
	if !suite.Exact {
		squall = []string{"go"}
	}
	command := slices.Concat(squall, []string{"test", suite.Package, "-run", suite.Test, "-squall.replay=" + file})
	if slices.ContainsFunc(r.Suites, func(s *Suite) bool {
		return s != suite && s.Package == suite.Package && (strings.HasPrefix(s.Test, suite.Test) || strings.HasPrefix(suite.Test, s.Test))
	}) {
		command = append(command, "-squall.suite="+suite.ID)
	}
	if r.Plan.Isolate {
		command = append(command, "-squall.isolate")
	}
	return shell.Command(command...)
}

// replayIn is for reports, which are read far from where they were made.
func replayIn(suite *Suite) string {
	if suite.Package != "" {
		return "the module that holds " + suite.Package
	}
	dir, _ := os.Getwd() // with none, a report does not say
	return dir
}

// on names a suite where there is more than one to choose from.
func (r *Record) on(suite *Suite) string {
	if len(r.Suites) == 1 {
		return ""
	}
	return " in " + suite.String()
}

func (r *Record) untested() []string {
	reasons := []string{}
	for i := range r.Suites {
		if reason := r.whyUntested(i); reason != "" {
			reasons = append(reasons, reason)
		}
	}
	return reasons
}

// whyUntested passes over a suite whose runs say for themselves what went wrong.
func (r *Record) whyUntested(index int) string {
	suite := r.Suites[index]
	explained := slices.ContainsFunc(slices.Concat(r.Findings, r.Inconclusive), func(g *Group) bool { return g.Suite == index })
	switch runs := words.Count(suite.Runs, "run") + r.on(suite); {
	case explained, r.Plan.FailFast && len(r.Findings) > 0:
	case suite.Runs == 0:
		return "no run was finished" + r.on(suite)
	default:
		return suite.Gap(runs, true)
	}
	return ""
}

// String tells each finding's story, and ends with the totals.
func (s Summary) String() string {
	var text strings.Builder
	for _, f := range s.Findings {
		text.WriteString(strings.TrimRight(f.group.Story, "\n") + "\n")
		if !f.group.Shrunk {
			text.WriteString("\n  not shrunk: " + sizeInWords(f.group.Failure) + "\n")
		}
		text.WriteString(f.whereabouts() + "\n")
	}
	for _, f := range commonest(s.InconclusiveRuns) {
		fmt.Fprintf(&text, "inconclusive: %s\n\n%s\n", f.Message, f.whereabouts())
	}
	for _, f := range commonest(s.Warnings) {
		fmt.Fprintf(&text, "warning in %s, first with seed %d: %s: %s\n", words.Count(f.Count, "run"), f.Seed, f.Invariant, f.Message)
	}
	if more := max(len(s.InconclusiveRuns)-mostShown, 0) + max(len(s.Warnings)-mostShown, 0); more > 0 {
		fmt.Fprintf(&text, "--json and `squall report` have %d more of these\n", more)
	}
	for _, line := range slices.Concat(s.Lines(mostShown), s.Unreached.Lines(mostShown), s.Untested) {
		text.WriteString(line + "\n")
	}
	if r := s.record; r.Differed > 0 {
		fmt.Fprintf(&text, "%d of %s gave another digest when repeated, so findings may not replay; look for state that outlives a run: seeds %s\n",
			r.Differed, words.Count(r.Repeated, "run"), strings.Trim(fmt.Sprint(r.DifferedSeeds), "[]"))
	}
	return report.PrintableLines(text.String()) + s.totals()
}

func commonest(all []Finding) []Finding {
	all = slices.SortedStableFunc(slices.Values(all), func(a, b Finding) int { return cmp.Compare(b.Count, a.Count) })
	return all[:min(len(all), mostShown)]
}

func (f Finding) whereabouts() string {
	seen := fmt.Sprintf("  seen    in %s; this is seed %d", words.Count(f.Count, "run"), f.Seed)
	if f.Suite != "" {
		seen += " of " + f.Suite
	}
	if f.Page != "" {
		seen += "\n  page    " + f.Page
	}
	switch {
	case f.File != "":
		return fmt.Sprintf("%s\n  saved   %s\n  replay  %s\n", seen, f.File, f.Replay)
	case f.group.Scenario != "":
		var secrets redact.Secrets
		return fmt.Sprintf("%s\n  it could not be saved; this is the file:\n\n%s", seen, secrets.Document(f.group.Scenario))
	}
	return seen + "\n"
}

func (s Summary) totals() string {
	r := s.record
	text := fmt.Sprintf("%s: %s in %s from seed %d, %d inconclusive; %s fired, %s had something to judge\n%s simulated in %s; ",
		s.Verdict, words.Count(len(s.Findings), "finding"), words.Count(s.Runs, "run"), s.Seed, s.Inconclusive,
		words.Count(s.FaultsFired, "fault"), words.Count(len(r.Judged), "invariant"), span(r.SimulatedSeconds), span(r.Wall.Seconds()))
	if s.Exact {
		text += fmt.Sprintf("exact runtime, %d of %s matched", r.Repeated-r.Differed, words.Count(r.Repeated, "repeat"))
	} else {
		text += "stock runtime, so a rerun may differ"
	}
	if s.WorkersLost > 0 {
		text += "; " + words.Count(s.WorkersLost, "worker") + " replaced"
	}
	if !s.Finished {
		text += "\nstopped early; the same command goes on from here"
	}
	return text + "\n"
}
