package report

import (
	"cmp"
	"encoding/xml"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
)

type junitCounts struct {
	Tests    int `xml:"tests,attr"`
	Failures int `xml:"failures,attr"`
	Errors   int `xml:"errors,attr"`
	// Skipped stays 0 on the root element, where Jenkins' schema does not allow it.
	Skipped int `xml:"skipped,attr,omitempty"`
}

type junitReport struct {
	XMLName xml.Name `xml:"testsuites"`
	junitCounts
	Suites []junitSuite `xml:"testsuite"`
}

type junitSuite struct {
	Name string `xml:"name,attr"`
	junitCounts
	Seconds string      `xml:"time,attr,omitempty"`
	Cases   []junitCase `xml:"testcase"`
}

type junitCase struct {
	Class string `xml:"classname,attr"`
	Name  string `xml:"name,attr"`
	// Seconds is 0 where no time is known. Some readers require the attribute.
	Seconds string        `xml:"time,attr"`
	Failure *junitProblem `xml:"failure"`
	Error   *junitProblem `xml:"error"`
	Skipped *junitProblem `xml:"skipped"`
	Output  string        `xml:"system-out,omitempty"`
}

type junitProblem struct {
	Message string `xml:"message,attr"`
	Type    string `xml:"type,attr,omitempty"`
	Text    string `xml:",chardata"`
}

func problem(kind, message, text string) *junitProblem {
	return &junitProblem{Message: Printable(message), Type: Printable(kind), Text: PrintableLines(text)}
}

// JUnit writes JUnit XML. A soak is a suite with a case for each finding and for each
// other invariant. The runs are one suite with a case each.
func JUnit(w io.Writer, soaks []Soak, runs []Run) error {
	var report junitReport
	for _, soak := range soaks {
		report.add(soakSuite(newSoakView(soak)))
	}
	if len(runs) > 0 {
		suite := junitSuite{Name: "squall run"}
		for _, run := range runs {
			suite.Cases = append(suite.Cases, runCase(run.redacted()))
		}
		report.add(suite)
	}
	text, err := xml.MarshalIndent(report, "", "  ")
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(w, "%s%s\n", xml.Header, text)
	return err
}

func (r *junitReport) add(suite junitSuite) {
	for i := range suite.Cases {
		c := &suite.Cases[i]
		c.Class, c.Name, c.Output = suite.Name, Printable(c.Name), PrintableLines(c.Output)
		c.Seconds = cmp.Or(c.Seconds, "0")
		suite.count(c)
	}
	r.Tests, r.Failures, r.Errors = r.Tests+suite.Tests, r.Failures+suite.Failures, r.Errors+suite.Errors
	r.Suites = append(r.Suites, suite)
}

func (n *junitCounts) count(c *junitCase) {
	n.Tests++
	switch {
	case c.Failure != nil:
		n.Failures++
	case c.Error != nil:
		n.Errors++
	case c.Skipped != nil:
		n.Skipped++
	}
}

func runCase(run Run) junitCase {
	c := junitCase{Name: run.Title}
	var stories []string
	for _, v := range run.Violations {
		stories = append(stories, tell(run.Trace, v))
	}
	for _, v := range run.Warnings {
		c.Output += "warning: " + tell(run.Trace, v)
	}
	switch {
	case len(run.Violations) > 0:
		c.Failure = problem(run.Violations[0].Invariant, run.Violations[0].Message, strings.Join(stories, "\n")+labelled("replay", run.Replay))
	case run.Verdict == Fail:
		c.Failure = problem("", "the run failed", labelled("replay", run.Replay))
	case run.Verdict == Inconclusive:
		reasons := strings.Join(run.Inconclusive, "\n")
		first, _, _ := strings.Cut(reasons, "\n")
		c.Error = problem(Inconclusive, cmp.Or(first, Inconclusive), reasons)
	}
	return c
}

func labelled(label, text string) string {
	if text == "" {
		return ""
	}
	return fmt.Sprintf("\n  %-6s  %s", label, text)
}

func soakSuite(s soakView) junitSuite {
	suite := junitSuite{Name: s.Title, Seconds: s.wallSeconds()}
	failed := map[string]bool{}
	for _, f := range s.Findings {
		failed[f.Invariant] = true
		text := cmp.Or(f.Story, f.Message+"\n") + labelled("found", fmt.Sprintf("in %s, with seed %d", counted(f.Count, "run"), f.Seed)) +
			labelled("saved", f.File) + labelled("replay", f.Replay) + labelled("in", f.ReplayIn)
		suite.Cases = append(suite.Cases, junitCase{Name: phrase(f.Invariant, f.Cause), Failure: problem(f.Invariant, f.Message, text)})
	}
	for _, invariant := range s.Columns {
		if !failed[invariant.Name] {
			suite.Cases = append(suite.Cases, junitCase{Name: invariant.Name, Output: "judged in " + counted(invariant.Runs, "run") + "\n" + s.abstentions(invariant.Name)})
		}
	}
	for _, name := range s.NeverJudged {
		if !failed[name] {
			suite.Cases = append(suite.Cases, junitCase{Name: name, Skipped: problem("", "it judged no run", s.abstentions(name))})
		}
	}
	suite.Cases = slices.Concat(suite.Cases, soakHealth(s))
	return suite
}

func (s soakView) wallSeconds() string { return fmt.Sprintf("%.3f", s.Wall.Seconds()) }

func (s soakView) abstentions(invariant string) (text string) {
	for _, a := range s.Abstained {
		if a.Invariant == invariant {
			text += Printable(a.String()) + "\n"
		}
	}
	return text
}

// soakHealth judges the soak itself.
func soakHealth(s soakView) []junitCase {
	runs := junitCase{Name: "conclusive runs", Seconds: s.wallSeconds(), Output: fmt.Sprintf("%s, %d inconclusive\n", counted(s.Runs, "run"), s.InconclusiveRuns)}
	for _, reason := range s.Reasons {
		runs.Output += fmt.Sprintf("%s: %s\n", counted(reason.Runs, "run"), reason.Name)
	}
	for _, f := range s.Warnings {
		runs.Output += fmt.Sprintf("warning in %s: %s: %s\n", counted(f.Count, "run"), f.Invariant, f.Message)
	}
	for _, line := range slices.Concat(s.Gaps(), s.Lines(mostUntried)) {
		runs.Output += line + "\n"
	}
	for _, subject := range slices.Sorted(maps.Keys(s.Unreached)) {
		for _, line := range s.Unreached[subject].Lines(mostUntried) {
			runs.Output += line + "\n"
		}
	}
	if doubt := s.doubt(); doubt != "" {
		runs.Error = problem(Inconclusive, doubt, runs.Output)
	}
	if s.Repeated == 0 && len(s.DigestMismatches) == 0 {
		return []junitCase{runs}
	}
	repeats := junitCase{Name: "repeated runs match"}
	if len(s.DigestMismatches) > 0 {
		// Not an error, since it does not change the verdict.
		repeats.Skipped = problem("digest", counted(len(s.DigestMismatches), "run")+" gave another trace when repeated", fmt.Sprint("seeds ", s.DigestMismatches))
	}
	return []junitCase{runs, repeats}
}
