// Package report renders a verdict: as a story for the terminal, as one
// self-contained HTML page, or as JUnit XML. Secret values never reach its output.
package report

import (
	"time"

	"github.com/squall/squall/sim/trace"
)

// The verdicts of a [Run].
const (
	Pass         = "pass"
	Fail         = "fail"
	Inconclusive = "inconclusive"
)

// Run is one run and what was made of it.
type Run struct {
	Title string
	// Verdict is [Pass], [Fail] or [Inconclusive].
	Verdict              string
	Trace                *trace.Trace
	Violations, Warnings []trace.Violation
	// Inconclusive has the reasons why the run proves nothing.
	Inconclusive []string
	// Abstained has a sentence for each time that an invariant stepped aside.
	Abstained []string
	// Scenario is the YAML that was played, and Replay the command that plays it again.
	Scenario, Replay string
}

// Soak is the outcome of a search over many runs.
type Soak struct {
	Title string
	Runs  int
	// Exact counts the runs on the exact runtime.
	Exact int
	// SimulatedSeconds is no Duration, which would overflow at 292 years.
	SimulatedSeconds float64
	Wall             time.Duration
	// Unfinished names the soaks that were stopped early or are still running.
	Unfinished    []string
	MissingShards []MissingShards
	// Inconclusive counts runs by the reason why they prove nothing.
	Inconclusive map[string]int
	// Repeated counts the runs that were played twice to compare digests.
	// DigestMismatches has the seeds of those that differed.
	Repeated           int
	DigestMismatches   []uint64
	Findings, Warnings []Finding
	Untried
	// Unreached goes by subject. It lacks one of which a soak did not come to its end.
	Unreached map[string]*Unreached
	// Faults and Invariants name all that are known, so that the report can say
	// which were never reached.
	Faults, Invariants []string
	// Fired counts, for each kind of fault, the runs in which it fired. Judged counts,
	// for each invariant, the runs in which it had something to judge.
	Fired, Judged map[string]int
	// Matrix counts, by kind of fault and then by invariant, the runs in which that
	// fault fired and that invariant had something to judge.
	Matrix map[string]map[string]int
}

// MissingShards are the parts of a search in Count shards that left no record.
type MissingShards struct {
	Subject string
	Count   uint64
	Indexes []uint64
}

// Finding is the smallest known run of one cause.
type Finding struct {
	Invariant, Cause, Message string
	// Count is the number of runs that had this cause.
	Count int
	Seed  uint64
	// File holds the scenario. Mode is "exact" or "stock".
	File, Mode string
	// Page is the file that holds the run's own page, if there is one.
	Page string
	// Steps and Faults are counted after shrinking.
	Steps, Faults int
	// Story is from [Story]. Scenario is the YAML, and Replay the command that plays it.
	Story, Scenario, Replay string
	// ReplayIn says where to run that command.
	ReplayIn string
}
