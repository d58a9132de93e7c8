// Package policy holds the decisions in which Spark has been reported to go
// wrong, each as a small replaceable value, and the correct form of each.
package policy

import (
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/squall/squall/scenarios/catalog/internal/spark/programs/internal/proc"
	"github.com/squall/squall/scenarios/catalog/internal/spark/programs/internal/wire"
)

// Set is every policy.
type Set struct {
	// Classify says what has become of an executor pod.
	Classify func(pod *corev1.Pod, containers Containers) Status
	Failure  Failure
	// ResumeWatch says what the submit client does when its watch ends.
	ResumeWatch  Resumer
	Decommission Decommission
}

// Correct returns the policies of a sound Spark.
func Correct() Set {
	return Set{
		Classify: Classifier(StartupErrors()),
		Failure: Failure{
			DeletePods: true,
			Backoff:    func(failures int) time.Duration { return proc.Backoff(failures, time.Minute) },
			Judge:      judge,
		},
		ResumeWatch: Resume,
		Decommission: Decommission{
			HeedSignal:      true,
			Drains:          func(signalled, other wire.Executor) bool { return other.ID == signalled.ID },
			MigrateBlocks:   true,
			ExitWhenDrained: true,
		},
	}
}

// Failure is how a driver treats failed executors.
type Failure struct {
	DeletePods bool
	// Backoff is how long to ask for no executor after the given count of failures.
	Backoff func(failures int) time.Duration
	Judge   func(Census) Verdict
}

// Census is the state of an application's executors.
type Census struct {
	Failures, Limit   int
	Running, Starting int
	// Minimum is the fewest executors that the application can work with.
	Minimum int
}

// Verdict is what a driver does about its executors' failures. The zero value
// asks for no more executors and says nothing.
type Verdict struct {
	// Replace goes on asking for executors.
	Replace bool
	// Degrade announces that the application goes on with fewer than it wants.
	Degrade bool
	Abort   bool
}

func judge(c Census) Verdict {
	switch {
	case c.Failures <= c.Limit:
		return Verdict{Replace: true}
	case c.Running+c.Starting < c.Minimum:
		// Pods that are still starting may save the application, and each of
		// them runs or fails within a bounded time.
		return Verdict{Abort: true}
	}
	return Verdict{Degrade: true}
}

// Resumer decides what follows the end of a watch. expired is set when the
// server answered 410, as it no longer has the version that was asked for.
type Resumer func(expired bool) WatchStep

// WatchStep is a Resumer's answer.
type WatchStep int

// The ways to go on.
const (
	FromLastVersion WatchStep = iota
	FromScratch
	Finish
)

// Resume never takes the end of a watch for the end of what it watches.
func Resume(expired bool) WatchStep {
	if expired {
		return FromScratch
	}
	return FromLastVersion
}

// Decommission is what follows an executor's notice.
type Decommission struct {
	HeedSignal bool
	// Drains reports whether one executor's signal drains another.
	Drains func(signalled, other wire.Executor) bool
	// MigrateBlocks lets an application that asks for migration have it.
	MigrateBlocks   bool
	ExitWhenDrained bool
}
