package properties

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"regexp"
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	"github.com/squall/squall/internal/atomicfile"
	"github.com/squall/squall/internal/backend"
	"github.com/squall/squall/internal/exact"
	"github.com/squall/squall/internal/manifest"
	"github.com/squall/squall/internal/report"
	"github.com/squall/squall/internal/shell"
	"github.com/squall/squall/scenarios"
	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/trace"
)

const defaultRuns = 100

// Check replays the scenarios saved under testdata/squall for this test, then tries
// new ones. A failure is shrunk, saved there, and told as a story. The test also
// fails if a run is inconclusive, no fault fired, or nothing was reconciled.
func Check(t *testing.T, suite Suite) {
	t.Helper()
	if err := Verify(t, suite); err != nil {
		t.Fatal("\n" + err.Error())
	}
}

// Verify is [Check] for other test frameworks: it returns the failure and leaves t
// alone. From Ginkgo, pass the *testing.T that RunSpecs was given, and set [Suite.Name].
func Verify(t *testing.T, suite Suite) error {
	t.Helper()
	id := identify(t, suite)
	if takenBySoak(t, suite, id) {
		return nil
	}
	if !id.chosen() {
		t.Logf("passing over the suite %s, which -squall.suite does not name", id)
		return nil
	}
	c, err := newCheck(t, suite, id)
	if err != nil {
		return err
	}
	if isolatedChild() {
		return c.playIsolated(t)
	}
	if *replayFlag != "" {
		return c.replayOnly(*replayFlag)
	}
	if err := c.replaySaved(); err != nil {
		return err
	}
	return c.search()
}

// check is one suite in one test.
type check struct {
	*Runner
	t      *testing.T
	id     suiteID
	folder string
	// known are the bugs that saved scenarios mark as not fixed yet.
	known []scenarios.Finding
	tally tally
}

func newCheck(t *testing.T, suite Suite, id suiteID) (*check, error) {
	backend, err := backend.Parse(*backendFlag)
	switch {
	case err != nil:
		return nil, fmt.Errorf("-squall.backend: %w", err)
	case backend != sim.Virtual && *replayFlag == "":
		return nil, errors.New("-squall.backend runs in real time, so it needs -squall.replay")
	case backend != sim.Virtual:
		suite.World.Backend = backend
	}
	if *deadlineFlag < 0 {
		return nil, fmt.Errorf("-squall.deadline is %v, and cannot be negative", *deadlineFlag)
	}
	suite.Rules.Deadline = cmp.Or(*deadlineFlag, suite.Rules.Deadline)
	runner, err := NewRunner(suite)
	if err != nil {
		return nil, err
	}
	if *isolateFlag && !isolatedChild() {
		runner.isolated = &isolation{test: testPattern(t), suite: id.String()}
	}
	return &check{Runner: runner, t: t, id: id, folder: id.folder()}, nil
}

func savedFolder(name string) string {
	parts := []string{"testdata", "squall"}
	for part := range strings.SplitSeq(name, "/") {
		parts = append(parts, unsafeInFileName.ReplaceAllString(part, "_"))
	}
	return filepath.Join(parts...)
}

// testPattern is the -run pattern for t and no other test.
func testPattern(t *testing.T) string {
	parts := strings.Split(t.Name(), "/")
	for i, part := range parts {
		parts[i] = "^" + regexp.QuoteMeta(part) + "$"
	}
	return strings.Join(parts, "/")
}

func (c *check) replayOnly(path string) error {
	outcome, err := c.playFile(path)
	if err != nil {
		return err
	}
	c.t.Logf("%s: %s on the %s runtime", path, outcome.Verdict, runtimeOf(outcome.Trace))
	return errors.Join(c.explain(outcome, path), c.writeReport(outcome, path))
}

func (c *check) playFile(path string) (Outcome, error) {
	scenario, err := scenarios.Load(path)
	if err != nil {
		return Outcome{}, err
	}
	outcome, err := c.Play(c.t, scenario)
	if err == nil && len(scenario.Faults) > 0 && len(outcome.FaultsFired()) == 0 {
		c.t.Logf("warning: no fault in %s fired; it may no longer match what the operator does", path)
	}
	return outcome, err
}

// savedFiles leaves out sub-folders, which belong to subtests.
func (c *check) savedFiles() ([]string, error) {
	files, err := manifest.Files(c.folder)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return slices.DeleteFunc(files, func(file string) bool { return filepath.Dir(file) != c.folder }), err
}

func (c *check) readKnown() error {
	files, err := c.savedFiles()
	for _, file := range files {
		scenario, err := scenarios.Load(file)
		if err != nil {
			return err
		}
		if scenario.Finding != nil && scenario.Finding.Known {
			c.known = append(c.known, *scenario.Finding)
		}
	}
	return err
}

func (c *check) replaySaved() error {
	files, err := c.savedFiles()
	if err = cmp.Or(err, c.readKnown()); err != nil {
		return err
	}
	for _, file := range files {
		outcome, err := c.playFile(file)
		if err != nil {
			return err
		}
		if expected := outcome.Scenario.Finding; expected != nil && expected.Known {
			if err := c.expectFailure(outcome, file); err != nil {
				return err
			}
		}
		if outcome = c.withoutKnown(outcome); outcome.Verdict != Pass {
			return errors.Join(c.explain(outcome, file), c.writeReport(outcome, file))
		}
	}
	return nil
}

// expectFailure gives a known bug several chances to show, as a race may need on the stock runtime.
func (c *check) expectFailure(outcome Outcome, file string) (err error) {
	expected := *outcome.Scenario.Finding
	for attempt := 0; err == nil && attempt < 2*replays; attempt++ {
		if slices.ContainsFunc(outcome.Violations, func(v trace.Violation) bool { return isKnown(v, expected) }) {
			c.t.Logf("%s: known bug, still there: %s", file, expected.Message)
			return nil
		}
		outcome, err = c.Play(c.t, outcome.Scenario)
	}
	return cmp.Or(err, fmt.Errorf("%s is marked as a known bug, but %s no longer fails for that cause: if it is fixed, remove `known: true`", file, expected.Invariant))
}

var lineNumber = regexp.MustCompile(`\.go:\d+`)

// isKnown takes a finding with no cause to cover its whole invariant. It passes over
// line numbers, which any edit above the bug would change.
func isKnown(v trace.Violation, known scenarios.Finding) bool {
	return v.Invariant == known.Invariant && (known.Cause == "" || lineNumber.ReplaceAllString(v.Cause, "") == lineNumber.ReplaceAllString(known.Cause, ""))
}

// withoutKnown passes a run that hit a known bug, since what else it shows may follow from that.
func (c *check) withoutKnown(o Outcome) Outcome {
	for _, known := range c.known {
		if slices.ContainsFunc(o.Violations, func(v trace.Violation) bool { return isKnown(v, known) }) {
			o.Verdict, o.Violations = Pass, nil
			c.tally.known++
		}
	}
	return o
}

func (c *check) search() error {
	for i := range uint64(max(cmp.Or(*runsFlag, c.suite.Runs, defaultRuns), 1)) {
		outcome, err := c.Try(c.t, *seedFlag+i)
		if err != nil {
			return err
		}
		if err := c.consider(outcome); err != nil {
			return err
		}
	}
	c.t.Log(c.tally.String())
	return c.tally.vacuous(len(c.kinds) > 0)
}

// consider returns the story of an outcome that did not pass, shrunk and saved.
func (c *check) consider(outcome Outcome) error {
	outcome = c.withoutKnown(outcome)
	c.tally.add(outcome)
	switch outcome.Verdict {
	case Pass:
		return nil
	case Inconclusive:
		again := c.command(fmt.Sprintf("-squall.seed=%d", outcome.Scenario.Seed), "-squall.runs=1")
		return fmt.Errorf("%s\n  again   %s", inconclusive(outcome), again)
	}
	finding := c.Shrink(c.t, outcome)
	path, err := finding.Save(c.folder)
	if err != nil {
		text, _ := finding.Scenario.YAML()
		return fmt.Errorf("%s  %w; this is its content:\n\n%s", finding, err, text)
	}
	story := fmt.Errorf("%s  saved   %s\n  replay  %s", finding, path, c.command("-squall.replay="+path))
	return errors.Join(story, c.writeReport(finding.Outcome, path))
}

func (c *check) explain(o Outcome, path string) error {
	switch o.Verdict {
	case Pass:
		return nil
	case Inconclusive:
		return fmt.Errorf("%s: %s", path, inconclusive(o))
	default:
		return fmt.Errorf("%s\n  replay  %s", report.Story(o.Trace, o.Violations[0]), c.command("-squall.replay="+path))
	}
}

func inconclusive(o Outcome) string {
	return "inconclusive, through no fault of the operator:\n\n  " + strings.Join(o.Inconclusive, "\n  ") + "\n"
}

func (c *check) command(flags ...string) string {
	tool := "go"
	if exact.Enabled() {
		tool = "squall"
	}
	command := []string{tool, "test"}
	// With its package named, the command works from anywhere in the module.
	if build, ok := debug.ReadBuildInfo(); ok && strings.HasSuffix(build.Path, ".test") && !strings.HasPrefix(build.Path, "command-line-arguments") {
		command = append(command, strings.TrimSuffix(build.Path, ".test"))
	}
	if c.id.String() != c.id.test {
		flags = append(flags, "-squall.suite="+c.id.String())
	}
	flag.Visit(func(f *flag.Flag) {
		if slices.Contains([]string{"squall.backend", "squall.deadline", "squall.isolate"}, f.Name) && f.Value.String() != f.DefValue {
			flags = append(flags, "-"+f.Name+"="+f.Value.String())
		}
	})
	return shell.Command(slices.Concat(command, []string{"-run", testPattern(c.t)}, flags)...)
}

func (c *check) writeReport(o Outcome, path string) error {
	if *reportFlag == "" {
		return nil
	}
	return atomicfile.Write(*reportFlag, func(w io.Writer) error { return o.WriteHTML(w, path, c.command("-squall.replay="+path)) })
}

// WriteHTML writes a self-contained report of the run. replay is the command to show for repeating it.
func (o Outcome) WriteHTML(w io.Writer, title, replay string) error {
	scenario, err := o.Scenario.YAML()
	if err != nil {
		return err
	}
	return report.HTML(w, report.Run{
		Title: title, Verdict: string(o.Verdict), Trace: o.Trace, Violations: o.Violations, Warnings: o.Warnings,
		Inconclusive: o.Inconclusive, Scenario: string(scenario), Replay: replay,
	})
}
