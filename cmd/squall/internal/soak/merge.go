package soak

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/squall/squall/internal/report"
)

// Distinct leaves out a soak whose runs are all in another: a copy, or a shorter
// search of the same seeds by the same build.
func Distinct(records []*Record) []*Record {
	var kept []*Record
	for _, r := range records {
		at := slices.IndexFunc(kept, func(k *Record) bool {
			return k.Plan.Subject() == r.Plan.Subject() && k.Plan.Shard == r.Plan.Shard && k.Plan.Isolate == r.Plan.Isolate &&
				k.Build == r.Build && k.FirstSeed == r.FirstSeed && k.exact() && slices.Equal(k.suiteNames(), r.suiteNames())
		})
		if at < 0 {
			kept = append(kept, r)
		} else if r.Runs() > kept[at].Runs() {
			kept[at] = r
		}
	}
	return kept
}

func (r *Record) suiteNames() []string {
	var names []string
	for _, suite := range r.Suites {
		names = append(names, suite.Package+" "+suite.ID)
	}
	return names
}

// BySubject groups the soaks of each operator or set of packages.
func BySubject(records []*Record) [][]*Record {
	var groups [][]*Record
	for _, r := range records {
		at := slices.IndexFunc(groups, func(group []*Record) bool { return group[0].Plan.Subject() == r.Plan.Subject() })
		if at < 0 {
			at, groups = len(groups), append(groups, nil)
		}
		groups[at] = append(groups[at], r)
	}
	return groups
}

// Merge adds soaks up. Findings of one cause in one suite become one, with the smallest scenario.
func Merge(records []*Record, squall []string) report.Soak {
	merged := report.Soak{Inconclusive: map[string]int{}, Fired: map[string]int{}, Judged: map[string]int{}, Matrix: map[string]map[string]int{}}
	var subjects []string
	var findings, warnings []sourced
	for _, r := range records {
		subjects = union(subjects, r.Plan.Subject())
		r.addTotals(&merged)
		summary := r.Summary(squall)
		findings, warnings = r.mergeInto(findings, summary.Findings), r.mergeInto(warnings, summary.Warnings)
	}
	merged.Title = "soak of " + strings.Join(subjects, ", ")
	merged.Findings, merged.Warnings = forReport(findings), forReport(warnings)
	return merged
}

func (r *Record) addTotals(to *report.Soak) {
	to.Runs, to.Simulated, to.Wall, to.Repeated = to.Runs+r.Runs(), to.Simulated+r.Simulated, to.Wall+r.Wall, to.Repeated+r.Repeated
	to.DigestMismatches = append(to.DigestMismatches, r.DifferedSeeds...)
	for i, suite := range r.Suites {
		to.Faults, to.Invariants = union(to.Faults, suite.Faults...), union(to.Invariants, suite.Invariants...)
		if suite.Exact {
			to.Exact += suite.Runs
		}
		if reason := r.whyUntested(i); reason != "" {
			to.Inconclusive[reason] += suite.Runs
		}
	}
	for _, g := range r.Inconclusive {
		to.Inconclusive[g.Cause] += g.Count
	}
	addCounts(to.Fired, r.Fired)
	addCounts(to.Judged, r.Judged)
	for fault, row := range r.Matrix {
		if to.Matrix[fault] == nil {
			to.Matrix[fault] = map[string]int{}
		}
		addCounts(to.Matrix[fault], row)
	}
}

func addCounts(to, from map[string]int) {
	for name, count := range from {
		to[name] += count
	}
}

func union(list []string, more ...string) []string {
	for _, item := range more {
		if !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	return list
}

// sourced is a finding with the suite or built-in operator that it is about.
type sourced struct {
	Finding
	source string
}

func (r *Record) mergeInto(all []sourced, findings []Finding) []sourced {
	for _, f := range findings {
		suite, source := r.Suites[f.group.Suite], r.Plan.Subject()
		if suite.Package != "" {
			source = suite.Package + "." + suite.ID
		}
		at := slices.IndexFunc(all, func(s sourced) bool { return s.source == source && s.Invariant == f.Invariant && s.Cause == f.Cause })
		if at < 0 {
			all = append(all, sourced{f, source})
			continue
		}
		count := all[at].Count + f.Count
		if f.group.size() < all[at].group.size() {
			all[at].Finding = f
		}
		all[at].Count = count
	}
	return all
}

func forReport(all []sourced) []report.Finding {
	several := slices.ContainsFunc(all, func(s sourced) bool { return s.source != all[0].source })
	var findings []report.Finding
	for _, f := range all {
		if several {
			f.Cause = strings.TrimSpace(fmt.Sprintf("%s (%s)", f.Cause, path.Base(f.source)))
		}
		findings = append(findings, report.Finding{
			Invariant: f.Invariant, Cause: f.Cause, Message: f.Message, Count: f.Count, Seed: f.Seed, File: f.File, Mode: f.Runtime,
			Steps: f.Steps, Faults: f.Faults, Story: f.group.Story, Scenario: f.group.Scenario, Replay: f.Replay,
		})
	}
	slices.SortStableFunc(findings, func(a, b report.Finding) int { return cmp.Compare(b.Count, a.Count) })
	return findings
}
