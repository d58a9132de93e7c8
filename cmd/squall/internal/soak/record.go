package soak

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/squall/squall/internal/report"
	"github.com/squall/squall/internal/worker"
	"github.com/squall/squall/scenarios"
)

const (
	// mostGroups bounds a soak's memory and folder when causes are not as stable as they should be.
	mostGroups  = 200
	otherCauses = "other causes"
	mostSeeds   = 20
)

// Record is all that a soak knows. It is the content of its folder's soak.json.
type Record struct {
	Format  string `json:"format"`
	Version int    `json:"version"`
	Plan    Plan   `json:"plan"`
	Limits  Limits `json:"limits"`
	// Build is a checksum of the workers' programs.
	Build     string        `json:"build"`
	FirstSeed uint64        `json:"firstSeed"`
	Finished  bool          `json:"finished"`
	Wall      time.Duration `json:"wall"`
	Suites    []*Suite      `json:"suites"`

	// SimulatedSeconds is no Duration, which would overflow at 292 years.
	SimulatedSeconds float64 `json:"simulatedSeconds"`
	FaultsFired      int     `json:"faultsFired"`
	// Fired, Judged and Matrix count runs, as in report.Soak.
	Fired  map[string]int            `json:"fired"`
	Judged map[string]int            `json:"judged"`
	Matrix map[string]map[string]int `json:"matrix"`
	// Repeated runs were played twice. Differed counts those with two digests, and
	// DifferedSeeds has the first of them.
	Repeated      int      `json:"repeated"`
	Differed      int      `json:"differed"`
	DifferedSeeds []uint64 `json:"differedSeeds,omitempty"`
	// WorkersLost counts the workers that died, hung or were killed over a run.
	WorkersLost int `json:"workersLost"`
	report.Untried
	// Unreached is worked out as a soak comes to its end.
	Unreached *report.Unreached `json:"unreached,omitempty"`

	Findings     []*Group `json:"findings"`
	Inconclusive []*Group `json:"inconclusive"`
	Warnings     []*Group `json:"warnings"`

	// Dir is where the folder is now.
	Dir string `json:"-"`
	// folder tells one folder under two names from two folders.
	folder fs.FileInfo
	// duplicate means that another soak counts these runs, so only the findings matter.
	duplicate bool
}

// Suite is one suite's part of a soak.
type Suite struct {
	worker.Suite
	// Package is an import path, or empty for a built-in target.
	Package string `json:"package,omitempty"`
	// Runs are counted in the order of their seeds, so this is also where to go on from.
	Runs int `json:"runs"`
	worker.Proof
}

// Group is the runs of one suite that ended alike, and the smallest of them.
type Group struct {
	// Suite is an index of [Record.Suites].
	Suite int `json:"suite"`
	worker.Failure
	Count int `json:"count"`
	// Seed is that of the run that Scenario came from.
	Seed uint64 `json:"seed"`
	// File is relative to the folder, with slashes. It holds Scenario.
	File     string `json:"file,omitempty"`
	Scenario string `json:"scenario,omitempty"`
	// Paged means that the page of Scenario's run was saved beside File.
	Paged bool `json:"paged,omitempty"`
	// Fatal means that playing Scenario ends the process.
	Fatal bool `json:"fatal,omitempty"`
	// Shrunk means that Story ends by saying how.
	Shrunk bool `json:"shrunk,omitempty"`
	// Settled means that no more shrinking is wanted.
	Settled bool `json:"settled,omitempty"`

	// unsaved is true while File lags behind Scenario.
	unsaved bool
}

func (g *Group) size() int { return g.Steps + g.Faults }

// Runs counts the runs of all suites.
func (r *Record) Runs() int {
	runs := 0
	for _, suite := range r.Suites {
		runs += suite.Runs
	}
	return runs
}

func (r *Record) exact() bool {
	return !slices.ContainsFunc(r.Suites, func(s *Suite) bool { return !s.Exact })
}

func (r *Record) reached(limits Limits) bool {
	return limits.Runs > 0 && r.Runs() >= limits.Runs || limits.For > 0 && r.Wall >= limits.For
}

func countRuns(groups []*Group) int {
	runs := 0
	for _, g := range groups {
		runs += g.Count
	}
	return runs
}

// add counts the next run of a suite, and returns the findings that it now stands for.
func (r *Record) add(index int, seed uint64, o outcome) (found []*Group, err error) {
	r.tally(r.Suites[index], seed, o)
	for _, warning := range o.Warnings {
		join(&r.Warnings, index, seed, warning)
	}
	switch {
	case o.Failure != nil:
		for _, failure := range append([]worker.Failure{*o.Failure}, o.Also...) {
			g := join(&r.Findings, index, seed, failure.Problem)
			if g.Count == 1 {
				g.File = r.fileFor("findings", g)
			}
			if o.Failure = &failure; g.Count == 1 || g.Settled && failure.Steps+failure.Faults < g.size() {
				g.Shrunk, g.Settled = false, o.Hung // each try at shrinking a hang would cost the wait for it
				found, err = append(found, g), errors.Join(err, r.keep(g, seed, o))
			}
		}
	case o.Inconclusive != "":
		reason, _, _ := strings.Cut(o.Inconclusive, "\n")
		g := join(&r.Inconclusive, index, seed, worker.Problem{Invariant: "inconclusive", Cause: reason, Message: o.Inconclusive})
		if g.File == "" && o.Scenario != "" {
			g.File = r.fileFor("inconclusive", g)
			return nil, r.keep(g, seed, o)
		}
	}
	return found, err
}

func (r *Record) tally(suite *Suite, seed uint64, o outcome) {
	suite.Runs++
	suite.Add(o.Result)
	r.SimulatedSeconds += o.Simulated.Seconds()
	r.WorkersLost += o.workersLost
	if !o.fatal { // A worker that died did not say what fired.
		r.Add(report.UntriedIn(o.Result))
	}
	for _, invariant := range o.Judged {
		r.Judged[invariant]++
	}
	for fault, times := range o.Fired {
		r.FaultsFired += times
		if r.Fired[fault]++; r.Matrix[fault] == nil {
			r.Matrix[fault] = map[string]int{}
		}
		for _, invariant := range o.Judged {
			r.Matrix[fault][invariant]++
		}
	}
	if o.Repeated {
		r.Repeated++
	}
	if o.Differed {
		if r.Differed++; r.Differed <= mostSeeds {
			r.DifferedSeeds = append(r.DifferedSeeds, seed)
		}
	}
}

// join counts a run in its group, which it starts if need be.
func join(groups *[]*Group, suite int, seed uint64, p worker.Problem) *Group {
	same := func(g *Group) bool { return g.Suite == suite && g.Invariant == p.Invariant && g.Cause == p.Cause }
	if len(*groups) >= mostGroups && !slices.ContainsFunc(*groups, same) {
		p.Cause = otherCauses
	}
	at := slices.IndexFunc(*groups, same)
	if at < 0 {
		at, *groups = len(*groups), append(*groups, &Group{Suite: suite, Seed: seed, Failure: worker.Failure{Problem: p}})
	}
	(*groups)[at].Count++
	return (*groups)[at]
}

var unsafeInName = regexp.MustCompile(`[^\w+-]+`)

func fileName(text string) string {
	name := unsafeInName.ReplaceAllString(text, "_")
	return name[:min(len(name), 80)]
}

// fileFor gives a group one name for good, so that a smaller scenario replaces a larger.
func (r *Record) fileFor(folder string, g *Group) string {
	suite := r.Suites[g.Suite]
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", []string{suite.Package, suite.ID, g.Invariant, g.Cause}))
	return path.Join(folder, fmt.Sprintf("%s-%x.yaml", fileName(g.Invariant), sum[:4]))
}

// keep makes a run the one that stands for its group.
func (r *Record) keep(g *Group, seed uint64, o outcome) error {
	scenario, err := scenarios.Parse(fmt.Sprintf("the scenario of seed %d", seed), []byte(o.Scenario))
	if err != nil {
		return err
	}
	scenario.Target, scenario.Defects, scenario.Finding = r.Plan.Target, r.Plan.Defects, nil
	if f := o.Failure; f != nil {
		scenario.Finding = &scenarios.Finding{Invariant: f.Invariant, Message: f.Message, Cause: f.Cause, Runtime: r.Suites[g.Suite].runtime()}
		g.Message, g.Story = f.Message, f.Story
	}
	text, err := scenario.YAML()
	g.Steps, g.Faults = len(scenario.Steps), len(scenario.Faults)
	g.Paged = false
	g.Seed, g.Scenario, g.Fatal, g.unsaved = seed, string(text), o.fatal, true
	return err
}

func (s *Suite) runtime() string {
	if s.Exact {
		return "exact"
	}
	return "stock"
}

// String names the suite of a package.
func (s *Suite) String() string { return path.Base(s.Package) + "." + s.ID }
