// Package worker is what a soak's supervisor and its worker processes say to each other.
//
// Requests are lines of JSON on a worker's standard input. Replies are lines of JSON
// on its standard output, behind a marker, so that an operator may print there too.
package worker

import "time"

// Version changes when a supervisor could no longer understand an older worker.
const Version = 1

// Env holds [Settings] as JSON, and makes a process a worker.
const Env = "SQUALL_WORKER"

// OverMemory is what a worker prints as it ends for passing its memory cap.
const OverMemory = "squall: the worker passed its memory cap"

// Settings are given to a worker as it starts.
type Settings struct {
	// Marker starts each reply.
	Marker string `json:"marker"`
	// Suite is the [Suite.ID] to serve. With none, the worker names its suites and ends.
	Suite       string `json:"suite,omitempty"`
	MemoryBytes uint64 `json:"memoryBytes,omitempty"`
	// Isolate is -squall.isolate, which a test binary that lacks Squall would refuse.
	Isolate bool `json:"isolate,omitempty"`
}

// Action is what a [Request] asks for.
type Action string

// The actions.
const (
	Try    Action = "try"    // play the run of Place or Seed
	Play   Action = "play"   // play Scenario
	Shrink Action = "shrink" // play Scenario, and shrink it if Invariant fails for Cause
	Survey Action = "survey" // say what the runs in Played left out of the plan
	Stop   Action = "stop"   // let the test end
)

// Request is one piece of work. It is answered by one reply that has a result, an
// error or a death, and before that by one for each world that is started.
type Request struct {
	Action Action `json:"action"`
	// Place is the run of the plan to try, from 1. Past the plan's end, Seed is drawn in its stead.
	Place     uint64 `json:"place,omitempty"`
	Seed      uint64 `json:"seed,omitempty"`
	Scenario  string `json:"scenario,omitempty"`
	Invariant string `json:"invariant,omitempty"`
	Cause     string `json:"cause,omitempty"`
	// Played has places, in order.
	Played []uint64 `json:"played,omitempty"`
	// Repeat plays the seed twice on the exact runtime, and compares the digests.
	Repeat bool `json:"repeat,omitempty"`
	// Announce sends each scenario before it is played, in case it ends the process.
	Announce bool `json:"announce,omitempty"`
}

// Reply has at most one field set, beside the version. With none it is a sign of life.
type Reply struct {
	Version int    `json:"version"`
	Suite   *Suite `json:"suite,omitempty"`
	Playing string `json:"playing,omitempty"`
	// Seed goes with Playing, and is as in [Result].
	Seed   uint64  `json:"seed,omitempty"`
	Result *Result `json:"result,omitempty"`
	// Error says why the suite is broken.
	Error string `json:"error,omitempty"`
	// Died has the output of an isolated run's process that gave no result.
	Died string `json:"died,omitempty"`
}

// Suite describes one call of properties.Verify.
type Suite struct {
	// ID is unique in its package: the test's name, with more if it has several suites.
	ID string `json:"id"`
	// Test is the -run pattern that leads to it.
	Test       string   `json:"test"`
	Exact      bool     `json:"exact"`
	Faults     []string `json:"faults"`
	Invariants []string `json:"invariants"`
	// Inputs is a digest of what the suite reads from files: samples, CRDs and manifests to install.
	Inputs string `json:"inputs,omitempty"`
}

// Result is one run, less its trace.
type Result struct {
	// Seed is the number that repeats the run, in answer to [Try].
	Seed      uint64         `json:"seed,omitempty"`
	Simulated time.Duration  `json:"simulated"`
	Fired     map[string]int `json:"fired,omitempty"`
	Judged    []string       `json:"judged,omitempty"`
	// Abstained has the invariants that stepped aside, each with its reason as the Message.
	Abstained []Problem `json:"abstained,omitempty"`
	// Refused has a line for each step that the API server refused.
	Refused []string `json:"refused,omitempty"`
	// Reconciled is true if the operator wrote in answer to the workload. If it did
	// not, Complaint may say why.
	Reconciled bool   `json:"reconciled,omitempty"`
	Complaint  string `json:"complaint,omitempty"`
	// Samples has the objects that the workload tried to write, by name.
	Samples map[string]Sample `json:"samples,omitempty"`

	Failure *Failure `json:"failure,omitempty"`
	// Also has the run's other distinct bugs.
	Also []Failure `json:"also,omitempty"`
	// Notes are what the world remarked on.
	Notes    []string  `json:"notes,omitempty"`
	Warnings []Problem `json:"warnings,omitempty"`
	// Inconclusive is the first reason for that verdict.
	Inconclusive string `json:"inconclusive,omitempty"`
	// Scenario is YAML, and is left out of a pass.
	Scenario string `json:"scenario,omitempty"`
	// Page is the run's HTML report, in answer to [Shrink].
	Page string `json:"page,omitempty"`
	// UntriedSites and UnchangedFields answer [Survey].
	UntriedSites    []string `json:"untriedSites,omitempty"`
	UnchangedFields []string `json:"unchangedFields,omitempty"`

	Repeated bool `json:"repeated,omitempty"`
	Differed bool `json:"differed,omitempty"`
	// Hung means that the worker cannot be trusted with another run.
	Hung        bool   `json:"hung,omitempty"`
	MemoryBytes uint64 `json:"memoryBytes,omitempty"`
}

// Sample is how the API server took one of the workload's objects.
type Sample struct {
	Accepted bool   `json:"accepted,omitempty"`
	Refusals int    `json:"refusals,omitempty"`
	Reason   string `json:"reason,omitempty"`
}

// Problem is a violation, a warning or an abstention.
type Problem struct {
	Invariant string `json:"invariant"`
	Cause     string `json:"cause,omitempty"`
	Message   string `json:"message"`
}

// Failure is one violation of a run.
type Failure struct {
	Problem
	Story  string `json:"story"`
	Steps  int    `json:"steps"`
	Faults int    `json:"faults"`
}
