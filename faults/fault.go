package faults

import (
	"time"

	"github.com/squall/squall/sim/trace"
)

// Fault is one thing going wrong. It is plain data, so a scenario file can hold
// it. Each kind takes only some of the fields; [Fault.Validate] says which.
type Fault struct {
	// Kind is one of [Kinds].
	Kind string `yaml:"kind"`
	// Match selects the requests, watches, pods, processes or objects to hit.
	Match trace.Match `yaml:"match,omitempty"`

	// After starts the fault at a committed write that it selects, by any actor.
	// With none, the fault starts when it is injected.
	After *trace.Match `yaml:"after,omitempty"`
	// At starts it instead as a request that it selects is sent, in time to hit that request.
	At *trace.Match `yaml:"at,omitempty"`
	// Nth is which of those writes or requests, from 1. The default is the first.
	Nth int `yaml:"nth,omitempty"`
	// Delay puts the start off.
	Delay time.Duration `yaml:"delay,omitempty"`

	// For is how long the fault lasts from its start. Zero is until it is healed.
	For time.Duration `yaml:"for,omitempty"`
	// Times is the most requests, pods or objects that it hits.
	Times int `yaml:"times,omitempty"`
	// Skip is how many matches it lets pass first.
	Skip int `yaml:"skip,omitempty"`

	// RetryAfter is the retry hint, in whole seconds.
	RetryAfter time.Duration `yaml:"retryAfter,omitempty"`
	// Hint is where the hint goes: [HintBoth], the default, [HintHeader] or [HintBody].
	Hint string `yaml:"hint,omitempty"`
	// Code is an HTTP status, or a container's exit code.
	Code int `yaml:"code,omitempty"`
	// Lag is how late a request or a watch event is.
	Lag time.Duration `yaml:"lag,omitempty"`
	// Every is the time between the strikes of a fault that repeats.
	Every time.Duration `yaml:"every,omitempty"`
	// Notice is the warning that a node gets before it is taken away.
	Notice time.Duration `yaml:"notice,omitempty"`
	// Down is how long a process, watch, node or object stays away.
	Down time.Duration `yaml:"down,omitempty"`
	// Runs is how long a container runs before it exits.
	Runs time.Duration `yaml:"runs,omitempty"`
	// Offset is how far a clock is ahead or, if negative, behind.
	Offset time.Duration `yaml:"offset,omitempty"`
	// Before makes a crash come ahead of the selected write instead of behind it.
	Before bool `yaml:"before,omitempty"`
	// Container names the init container that crashes. The default is the last.
	Container string `yaml:"container,omitempty"`
	// Standby picks a replica that does not lead.
	Standby bool `yaml:"standby,omitempty"`
}

// Values of [Fault.Hint].
const (
	HintBoth   = "both"
	HintHeader = "header"
	HintBody   = "body"
)
