// Package aim finds, in the trace of a run, the sites at which something can go wrong.
// It words them by meaning, so that they are found again in another run of the same
// workload, in which generated names, UIDs, the leader and the timing all differ.
package aim

import (
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/squall/squall/sim/trace"
)

// Type says what is at a site.
type Type string

// The types of site.
const (
	Request   Type = "request"   // a program sends a request
	Event     Type = "event"     // a write by the user or the cluster reaches a watch
	Watch     Type = "watch"     // a watch is open
	Webhook   Type = "webhook"   // the API server calls a webhook that fails closed
	PodStart  Type = "pod start" // the pods of one role start
	PodRun    Type = "pod run"   // they run
	Process   Type = "process"   // an operator runs
	Child     Type = "child"     // what an operator made is there, at rest
	Namespace Type = "namespace" // the user's objects are in a namespace that can be deleted
)

// Site is a place where something can go wrong.
type Site struct {
	Type Type
	// Name is the same in each workload that reaches the site.
	Name string
	// Match selects what is at the site: the request, watch, webhook, pod, process, child or namespace.
	Match trace.Match
	// Moment is the write that happens at the site or, at any other, a time at which it is there.
	Moment Moment
	// Again is set for a write that an earlier site has too, and that now comes in another phase of
	// its owner. It is the start of that phase.
	Again *Moment
	// Since is how long after the user's last write the site is reached.
	Since time.Duration

	// Call is the request, and Write what it or the event changed, if anything.
	Call  *trace.Call
	Write *trace.Change
	// Repeats are all the times that the request wrote.
	Repeats []Repeat
	// Watch selects the watches on which that write arrives. It is nil if there are none.
	Watch *trace.Match
	// Owner selects the user's object on whose behalf an operator wrote, if there is one.
	Owner *trace.Match
	// ByOperator is set for an operator's request, and for an event that reaches an operator.
	ByOperator bool

	// Pod is one of the role's, as it was created, and Pods how many there were.
	Pod  *corev1.Pod
	Pods int
	// Leads is set for an operator that holds a lease, and Replicas counts its processes.
	Leads    bool
	Replicas int
}

// Repeat is one request at a site: its place in the trace, and how many that the site's match selects came before it.
type Repeat struct{ Seq, Skip int }

// Moment is a trigger: some time after a committed write or, with none, after the injection.
type Moment struct {
	After *trace.Match
	Nth   int
	Delay time.Duration
}

// Plus returns a later moment.
func (m Moment) Plus(d time.Duration) Moment {
	m.Delay += d
	return m
}

// Sends reports whether the site is a request that passes the test.
func (s Site) Sends(test func(*trace.Call) bool) bool { return s.Type == Request && test(s.Call) }

// Alike selects the requests with the site's verb and resource, from any function.
func (s Site) Alike() trace.Match {
	return trace.Match{Process: s.Match.Process, Verb: s.Match.Verb, Resource: s.Match.Resource}
}
