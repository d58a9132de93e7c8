package properties

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/squall/squall/internal/atomicfile"
	"github.com/squall/squall/internal/exact"
	"github.com/squall/squall/internal/policy/rbac"
	"github.com/squall/squall/internal/text/words"
	"github.com/squall/squall/internal/worker"
	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/properties/internal/play"
	"github.com/squall/squall/properties/internal/saved"
	"github.com/squall/squall/properties/internal/tally"
	"github.com/squall/squall/sim/trace"
)

const (
	defaultRuns = 300
	// mostShrunk findings are cut down. Any more are saved as they were found.
	mostShrunk = 8
	// After so many inconclusive runs, the rest would mostly say the same.
	mostInconclusive = 10
	// A known race may need several replays to show, on the stock runtime.
	knownChances = 10
)

// Check replays the scenarios saved under testdata/squall for this test, and then plays
// the first runs of the plan. It goes on after a failure, and reports each distinct bug
// once: shrunk, saved there, and told as a story. The test also fails if a run is
// inconclusive, no fault fired, or nothing was reconciled.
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
	began := time.Now()
	c, err := newCheck(t, suite, id)
	switch {
	case err != nil:
	case play.IsolatedChild():
		return c.player.PlayIsolated(t, id.String())
	case *snapshotFlag != "":
		err = c.saveSnapshot(*snapshotFlag)
	case *replayFlag != "":
		err = c.replayOnly(*replayFlag)
	default:
		if err = c.replaySaved(); err == nil && !c.stopped {
			err = c.searchPlan(uint64(max(cmp.Or(*runsFlag, suite.Runs, defaultRuns), 1)))
		}
	}
	return c.end(err, time.Since(began))
}

// check is one suite in one test.
type check struct {
	*Runner
	t      *testing.T
	id     suiteID
	folder string
	// known are the bugs that saved scenarios mark as not fixed yet.
	known       map[judge.Identity]bool
	tally       tally.Tally
	permissions rbac.Usage
	// failures has a story for each finding, and for each reason why runs proved nothing.
	failures []error
	// stopped is set once more runs would tell nothing, or could not be trusted.
	stopped bool
	// number is that of the run that a soak has asked for.
	number uint64
}

// newCheck returns a check even with an error, for that to be reported through it.
func newCheck(t *testing.T, suite Suite, id suiteID) (c *check, err error) {
	c = &check{t: t, id: id, folder: id.folder(), known: map[judge.Identity]bool{}}
	if suite, err = withFlags(suite); err != nil {
		return c, err
	}
	if c.Runner, err = NewRunner(suite); err == nil && *isolateFlag && !play.IsolatedChild() {
		c.player.Isolation = &play.Isolation{Test: testPattern(t), Suite: id.String()}
	}
	return c, err
}

// end takes the error of a suite that could not go on.
func (c *check) end(broken error, took time.Duration) error {
	summary := &c.tally.Summary
	if broken != nil {
		summary.Untested = append(summary.Untested, broken.Error())
	}
	err := errors.Join(append(c.failures, broken)...)
	if *jsonFlag == "" {
		return err
	}
	if summary.Seed, summary.Exact, summary.WallSeconds = *seedFlag, exact.Enabled(), took.Seconds(); c.Runner != nil {
		summary.Worlds = c.player.Worlds
	}
	return errors.Join(err, summary.Write(*jsonFlag, c.id.String()))
}

func (c *check) searchPlan(runs uint64) error {
	c.t.Helper()
	first := *seedFlag
	for i := uint64(0); i < runs && !c.stopped; i++ {
		o, err := c.search.Try(c.t, first+i)
		if err != nil {
			return err
		}
		c.consider(o, first+i, "")
	}
	if c.stopped {
		return nil
	}
	progress, err := c.search.Progress(c.t, first, first+runs-1)
	if err != nil {
		return err
	}
	c.tally.Progress, c.tally.Planned, c.tally.UnchangedFields, c.tally.Exact = progress, progress.Planned, progress.Unchanged, exact.Enabled()
	c.tally.UnusedPermissions = c.permissions.Unused()
	for _, note := range progress.Notes {
		c.tally.Note(note)
	}
	c.t.Log(c.tally.String())
	// The first run of a plan has no fault.
	if gap := c.tally.Gap(words.Count(c.tally.Runs, "run"), len(c.kinds) > 0 && runs > 1); gap != "" && len(c.failures) == 0 {
		return errors.New(gap)
	}
	return nil
}

// consider counts a run, and reports what is new in it. It is run number of the search, or else that of a file.
func (c *check) consider(o play.Outcome, number uint64, file string) {
	result := tally.CountsOf(o)
	if file == "" || *replayFlag != "" {
		c.tally.Add(number, result)
	}
	c.permissions.Add(o.Trace)
	c.saveUnconfirmed(o)
	for _, v := range o.Distinct() {
		problem := worker.Problem{Invariant: v.Invariant, Cause: v.Cause, Message: v.Message}
		if c.known[judge.IdentityOf(v)] {
			tally.Count(&c.tally.Known, problem, number)
		} else if entry := tally.Count(&c.tally.Findings, problem, number); entry.Count == 1 {
			c.report(o, v, entry, file)
		}
	}
	if o.Verdict == judge.Inconclusive {
		c.reportInconclusive(o, number, file)
	}
	c.stopped = c.stopped || result.Hung || len(c.failures) > 0 && play.Overran(o.Trace) || c.tally.Inconclusive >= mostInconclusive
}

func (c *check) report(o play.Outcome, v trace.Violation, entry *tally.Finding, file string) {
	finding, story := findingOf(o, v), tally.Story(o, v)+"\n"
	if file == "" {
		if len(c.tally.Findings) <= mostShrunk {
			finding = c.shrink(c.t, o, v)
		}
		path, err := finding.Save(c.folder)
		if err != nil {
			c.failures = append(c.failures, fmt.Errorf("%s  %w; this is its content:\n\n%s", finding, err, finding.Scenario))
			return
		}
		file, story = path, fmt.Sprintf("%s  saved   %s\n", finding, path)
	}
	c.player.Expected[judge.IdentityOf(v)] = true
	entry.Message, entry.File, entry.Steps, entry.Faults = finding.Violation.Message, file, len(finding.Scenario.Steps), len(finding.Scenario.Faults)
	c.failures = append(c.failures, errors.New(story+"  replay  "+c.command("-squall.replay="+file)+"\n"))
	if len(c.tally.Findings) == 1 {
		c.writeReport(finding.Outcome, file)
	}
}

func (c *check) reportInconclusive(o play.Outcome, number uint64, file string) {
	c.tally.Inconclusive++
	reason, _, _ := strings.Cut(o.Inconclusive[0], "\n")
	if tally.Count(&c.tally.InconclusiveRuns, worker.Problem{Invariant: "inconclusive", Cause: reason, Message: o.Inconclusive[0]}, number).Count > 1 && file == "" {
		return
	}
	if file != "" {
		c.failures = append(c.failures, fmt.Errorf("%s: %s", file, inconclusive(o)))
		return
	}
	c.failures = append(c.failures, fmt.Errorf("%s\n  again   %s", inconclusive(o), c.command(fmt.Sprintf("-squall.seed=%d", number), "-squall.runs=1")))
}

func inconclusive(o play.Outcome) string {
	const mostNotes = 5
	lines, mask := slices.Clone(o.Inconclusive), o.Trace.Mask()
	for note := range o.Trace.Of(trace.Note) { // one of them often says what led there
		if len(lines) < len(o.Inconclusive)+mostNotes {
			lines = append(lines, "note: "+mask(note.Message))
		}
	}
	return "inconclusive, through no fault of the operator:\n\n  " + strings.Join(lines, "\n  ") + "\n"
}

// saveUnconfirmed fails nothing, even if the file cannot be written.
func (c *check) saveUnconfirmed(o play.Outcome) {
	for _, v := range o.Unconfirmed {
		if c.known[judge.IdentityOf(v)] {
			continue
		}
		if path, err := saved.WriteUnconfirmed(c.folder, findingOf(o, v).Scenario); err != nil {
			c.tally.Note(err.Error())
		} else {
			c.tally.Note("an unconfirmed finding is saved as " + path)
		}
	}
}

func (c *check) writeReport(o Outcome, path string) {
	if *reportFlag == "" {
		return
	}
	if err := atomicfile.Write(*reportFlag, func(w io.Writer) error { return o.WriteHTML(w, path, c.command("-squall.replay="+path)) }); err != nil {
		c.failures = append(c.failures, err)
	}
}
