package soak

import (
	"cmp"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/squall/squall/internal/report"
)

// Distinct counts no run twice. A soak whose runs are all in another, being a copy or a
// shorter search of the same seeds by the same build, is left out unless it has a finding
// or warning of its own, as a race may give it. It then comes last, and adds only those.
func Distinct(records []*Record) []*Record {
	var kept, duplicates []*Record
	for i, r := range records {
		if slices.ContainsFunc(records[:i], func(earlier *Record) bool { return os.SameFile(earlier.folder, r.folder) }) {
			continue // named twice, or reached through a link
		}
		at := slices.IndexFunc(kept, r.sameSearch)
		if at < 0 {
			kept = append(kept, r)
			continue
		}
		if r.Runs() > kept[at].Runs() || r.Runs() == kept[at].Runs() && r.Finished {
			kept[at], r = r, kept[at]
		}
		duplicates = append(duplicates, r)
	}
	for _, r := range duplicates {
		rest := *r
		rest.duplicate = true
		for _, k := range kept {
			if r.sameSearch(k) {
				rest.Findings, rest.Warnings = without(rest.Findings, k.Findings), without(rest.Warnings, k.Warnings)
			}
		}
		if len(rest.Findings)+len(rest.Warnings) > 0 {
			kept = append(kept, &rest)
		}
	}
	return kept
}

func (r *Record) sameSearch(k *Record) bool {
	return k.Plan.Subject() == r.Plan.Subject() && k.Plan.Shard == r.Plan.Shard && k.Plan.Isolate == r.Plan.Isolate &&
		k.Build == r.Build && k.FirstSeed == r.FirstSeed && k.exact() && slices.Equal(k.suiteNames(), r.suiteNames())
}

func without(groups, known []*Group) []*Group {
	return slices.DeleteFunc(slices.Clone(groups), func(g *Group) bool {
		return slices.ContainsFunc(known, func(k *Group) bool { return k.Suite == g.Suite && k.Invariant == g.Invariant && k.Cause == g.Cause })
	})
}

// missingShards takes the soaks of one subject with one number of shards for one search.
func missingShards(records []*Record) []report.MissingShards {
	var all []report.MissingShards
	for _, group := range BySubject(records) {
		present := map[Shard]bool{}
		var counts []uint64
		for _, r := range group {
			present[r.Plan.Shard], counts = true, append(counts, r.Plan.Shard.Count)
		}
		slices.Sort(counts)
		for _, count := range slices.Compact(counts) {
			missing := report.MissingShards{Subject: group[0].Plan.Subject(), Count: count}
			for index := range count {
				if !present[Shard{index, count}] {
					missing.Indexes = append(missing.Indexes, index)
				}
			}
			if len(missing.Indexes) > 0 {
				all = append(all, missing)
			}
		}
	}
	return all
}

func (r *Record) suiteNames() []string {
	var names []string
	for _, suite := range r.Suites {
		names = append(names, suite.Package+" "+suite.ID+" "+suite.Inputs)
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
		if !r.duplicate {
			r.addTotals(&merged)
		}
		summary := r.Summary(squall)
		findings, warnings = r.mergeInto(findings, summary.Findings), r.mergeInto(warnings, summary.Warnings)
	}
	merged.Unreached = map[string]*report.Unreached{}
	for _, group := range BySubject(records) {
		if unreached := unreachedBy(group); unreached != nil {
			merged.Unreached[group[0].Plan.Subject()] = unreached
		}
	}
	merged.MissingShards = missingShards(records)
	merged.Title = "soak of " + strings.Join(subjects, ", ")
	merged.Findings, merged.Warnings = forReport(findings), forReport(warnings)
	return merged
}

func (r *Record) addTotals(to *report.Soak) {
	to.Runs, to.Wall, to.Repeated = to.Runs+r.Runs(), to.Wall+r.Wall, to.Repeated+r.Repeated
	to.SimulatedSeconds += r.SimulatedSeconds
	to.Add(r.Untried)
	if !r.Finished {
		to.Unfinished = append(to.Unfinished, r.Dir)
	}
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

func union[T comparable](list []T, more ...T) []T {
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
			Invariant: f.Invariant, Cause: f.Cause, Message: f.Message, Count: f.Count, Seed: f.Seed, File: f.File, Page: f.Page, Mode: f.Runtime,
			Steps: f.Steps, Faults: f.Faults, Story: f.group.Story, Scenario: f.group.Scenario, Replay: f.Replay, ReplayIn: f.replayIn,
		})
	}
	slices.SortStableFunc(findings, func(a, b report.Finding) int { return cmp.Compare(b.Count, a.Count) })
	return findings
}
