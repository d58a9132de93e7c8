package tally

import (
	"encoding/json"
	"slices"
	"sync"

	"github.com/squall/squall/internal/atomicfile"
	"github.com/squall/squall/internal/report"
	"github.com/squall/squall/internal/worker"
	"github.com/squall/squall/properties/internal/judge"
)

// Summary is what -squall.json writes: the keys of a soak, and how many runs are planned.
type Summary struct {
	Verdict          judge.Verdict `json:"verdict"`
	Seed             uint64        `json:"seed"`
	Runs             int           `json:"runs"`
	Planned          int           `json:"planned"`
	Exact            bool          `json:"exact"`
	Inconclusive     int           `json:"inconclusive"`
	FaultsFired      int           `json:"faultsFired"`
	SimulatedSeconds float64       `json:"simulatedSeconds"`
	WallSeconds      float64       `json:"wallSeconds"`
	// Worlds counts the runs together with their references, confirmations and shrinking.
	Worlds           int        `json:"worlds"`
	Findings         []*Finding `json:"findings"`
	Known            []*Finding `json:"known"`
	InconclusiveRuns []*Finding `json:"inconclusiveRuns"`
	Warnings         []*Finding `json:"warnings"`
	// Untested says why suites proved nothing, or could not run.
	Untested          []string `json:"untested"`
	UnchangedFields   []string `json:"unchangedFields"`
	UnusedPermissions []string `json:"unusedPermissions"`
	Notes             []string `json:"notes"`
	report.Untried
}

// Finding is the runs that had one identity. Seed is the number of the first, or 0 for a saved scenario.
type Finding struct {
	worker.Problem
	Count  int    `json:"count"`
	Seed   uint64 `json:"seed"`
	File   string `json:"file"`
	Steps  int    `json:"steps"`
	Faults int    `json:"faults"`
	Suite  string `json:"suite,omitempty"`
}

// Count counts a run in the list's finding of its identity, which it starts if need be.
func Count(list *[]*Finding, p worker.Problem, number uint64) *Finding {
	at := slices.IndexFunc(*list, func(f *Finding) bool { return f.Invariant == p.Invariant && f.Cause == p.Cause })
	if at < 0 {
		at, *list = len(*list), append(*list, &Finding{Problem: p, Seed: number})
	}
	(*list)[at].Count++
	return (*list)[at]
}

// all is the sum of the suites that this process has run.
var all struct {
	sync.Mutex
	byPath map[string]*Summary
}

// Write adds a suite's summary to those before it, and writes their sum.
func (s Summary) Write(path, suite string) error {
	all.Lock()
	defer all.Unlock()
	if all.byPath[path] == nil {
		none := []*Finding{}
		all.byPath = map[string]*Summary{path: {
			Seed: s.Seed, Exact: s.Exact, Findings: none, Known: none, InconclusiveRuns: none, Warnings: none, Untested: []string{}, UnchangedFields: []string{}, Notes: []string{},
			UnusedPermissions: []string{},
		}}
	}
	sum := all.byPath[path]
	for _, f := range slices.Concat(s.Findings, s.Known, s.InconclusiveRuns, s.Warnings) {
		f.Suite = suite
	}
	sum.add(s)
	data, err := json.MarshalIndent(sum, "", "  ")
	if err != nil {
		return err
	}
	return atomicfile.WriteBytes(path, append(data, '\n'))
}

func (s *Summary) add(more Summary) {
	s.Runs, s.Planned, s.Worlds = s.Runs+more.Runs, s.Planned+more.Planned, s.Worlds+more.Worlds
	s.Inconclusive, s.FaultsFired = s.Inconclusive+more.Inconclusive, s.FaultsFired+more.FaultsFired
	s.SimulatedSeconds, s.WallSeconds = s.SimulatedSeconds+more.SimulatedSeconds, s.WallSeconds+more.WallSeconds
	s.Findings, s.Known = append(s.Findings, more.Findings...), append(s.Known, more.Known...)
	s.InconclusiveRuns, s.Warnings = append(s.InconclusiveRuns, more.InconclusiveRuns...), append(s.Warnings, more.Warnings...)
	s.Untested, s.Notes = append(s.Untested, more.Untested...), append(s.Notes, more.Notes...)
	s.UnchangedFields = append(s.UnchangedFields, more.UnchangedFields...)
	s.UnusedPermissions = append(s.UnusedPermissions, more.UnusedPermissions...)
	s.Untried.Add(more.Untried)
	switch s.Untried = s.Sorted(); {
	case len(s.Findings) > 0:
		s.Verdict = judge.Fail
	case s.Inconclusive > 0 || len(s.Untested) > 0:
		s.Verdict = judge.Inconclusive
	default:
		s.Verdict = judge.Pass
	}
}
