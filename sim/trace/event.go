package trace

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
)

// Type says what an [Event] records, and so which of its fields are set.
type Type string

const (
	// Phase starts the part of the run in Name: [PhaseWorkload], [PhaseHeal]
	// or [PhaseEnd].
	Phase Type = "phase"
	// Step is something the workload did. Name is the action, and Ref its
	// object if it has one.
	Step Type = "step"
	// Settled says that nothing but periodic work was left. Probes precede it.
	Settled Type = "settled"
	// Busy says that the world failed to settle. Message has what kept it busy.
	// With the Name [BusyHotLoop] or [BusyOverrun] it also cuts the run short.
	Busy Type = "busy"
	// Request is a Call leaving its process.
	Request Type = "request"
	// Response is the Reply to a Call reaching its process.
	Response Type = "reply"
	// Write is a Change committed to the store. Call is set if a request made it.
	Write Type = "write"
	// Handled is a stub answering a Call that asks for a change, or the command of a pod
	// exec ending. It has an Effect. A later Write has the numbers of the IDs that its
	// object holds in Fields["ids"].
	Handled Type = "handled"
	// Delivery is a Change reaching a process on the watch that Call opened.
	// Its Change has no objects: look them up with [Trace.Object].
	Delivery Type = "watch"
	// WatchEnd ends the watch that Call opened. Name is [WatchStopped],
	// [WatchClosed] or [WatchExpired].
	WatchEnd Type = "watch-end"
	// Fault is a fault firing. Name is its kind. Call or Ref is what it hit.
	Fault Type = "fault"
	// Process is a change in a process's life, named by Name: [ProcessStarted]
	// and so on. Ref is the pod, for a container's program.
	Process Type = "process"
	// Log is a log line. Name is "info" or "error".
	Log Type = "log"
	// Fact is a structured statement by a program, with a Name and Fields.
	Fact Type = "fact"
	// Dial is a connection attempt to a pod or a stub. Name is [DialConnected],
	// [DialRefused] or [DialBlocked]. Ref is the target pod. Fields has
	// "address" and, when blocked, "policy".
	Dial Type = "dial"
	// Sample is one look inside a process. Probes has everything that was found.
	Sample Type = "probe"
	// Unmodelled names something that Squall lacks. The run is inconclusive.
	Unmodelled Type = "unmodelled"
	// Note is worth knowing and changes no verdict.
	Note Type = "note"
)

// Names of [Phase] events.
const (
	PhaseWorkload = "workload"
	PhaseHeal     = "heal"
	PhaseEnd      = "end"
)

// Names of the [Busy] events that cut a run short.
const (
	BusyHotLoop = "hot-loop" // Call was repeated many times a second, on and on
	BusyOverrun = "overrun"  // the trace reached its size limit
)

// UnmodelledHang names the [Unmodelled] event of a run that stopped making progress
// in real time. It has a Stack. Later runs in the same process may be affected.
const UnmodelledHang = "hang"

// UnmodelledLoop names the [Unmodelled] event that ends a run in which one of Squall's
// own controllers will not come to rest. It cannot be tolerated.
const UnmodelledLoop = "loop"

// Names of [WatchEnd] events.
const (
	WatchStopped = "stopped" // by the client, or by the end of its process
	WatchClosed  = "closed"  // by the server or the network, timeouts included
	WatchExpired = "expired" // by the server, with a 410 event
)

// Names of [Process] events.
const (
	// ProcessStarted has the process's [Role] in Fields["role"]. Replicas of one
	// operator share Fields["group"]. If roles bind it, Fields["serviceAccount"] says whose.
	ProcessStarted = "started"
	// ProcessExited is a program returning or exiting. Fields["code"] is its exit code,
	// Message its error or the line that it logged. An exit has a Stack and a source.
	// Fields["stopped"] is "true" if it had been asked to stop.
	ProcessExited = "exited"
	// ProcessKilled is a crash caused by a fault or the kubelet.
	ProcessKilled = "killed"
	// ProcessPanicked has the panic value in Message, and a Stack. It is also
	// recorded for a panic that a library recovered. Fields["source"] is the line.
	ProcessPanicked = "panicked"
	// ProcessStuck is a process that deadlocked or spun. It has a Stack and a source.
	ProcessStuck   = "stuck"
	ProcessPaused  = "paused"
	ProcessResumed = "resumed"
)

// Names of [Dial] events.
const (
	DialConnected = "connected"
	DialRefused   = "refused"
	DialBlocked   = "blocked"
)

// Role is the part that a process plays.
type Role string

// The roles. Writers that are not processes are [User] and the cluster's own
// components, such as "kubelet".
const (
	RoleOperator  Role = "operator"
	RoleClient    Role = "client"
	RoleContainer Role = "container"
)

// User is the Process of the workload's own writes.
const User = "user"

// Event is one line of a trace.
type Event struct {
	// Seq is the event's index in [Trace.Events].
	Seq int `json:"seq"`
	// At is the virtual time since the run began.
	At   time.Duration `json:"at"`
	Type Type          `json:"type"`
	// Process did it or, for replies and deliveries, received it.
	Process string `json:"process,omitempty"`
	// Life counts the starts of that process, from 1. Memory does not outlast it.
	Life    int               `json:"life,omitempty"`
	Name    string            `json:"name,omitempty"`
	Message string            `json:"message,omitempty"`
	Fields  map[string]string `json:"fields,omitempty"`
	Ref     Ref               `json:"ref,omitzero"`
	Stack   string            `json:"stack,omitempty"`

	// Call is shared by a request, its writes, its reply and its deliveries.
	Call   *Call   `json:"-"`
	Reply  *Reply  `json:"reply,omitempty"`
	Change *Change `json:"-"`
	Effect *Effect `json:"effect,omitempty"`
	Probes []Probe `json:"probes,omitempty"`
}

// Call is one request, to the API server or to a stub.
type Call struct {
	// ID counts calls from 1.
	ID      int    `json:"id"`
	Process string `json:"process"`
	// Verb is get, list, watch, create, update, patch, delete or
	// deletecollection. A server-side apply is a patch.
	Verb string `json:"verb"`
	// Ref has a Name for a create too, unless the server is to generate it, and
	// for a list or watch that selects one object by name.
	Ref
	Subresource string `json:"subresource,omitempty"`
	// Query is the raw URL query: selectors, resourceVersion, force and so on.
	Query string `json:"query,omitempty"`
	// Labels are those of the object sent or, failing that, the one addressed.
	Labels map[string]string `json:"labels,omitempty"`
	// ContentType and Body are as sent. [Call.JSON] reads any of the formats.
	ContentType string `json:"contentType,omitempty"`
	Body        []byte `json:"-"`
	// Reconcile numbers the controller-runtime reconcile that sent the call,
	// from 1. It is 0 for a call from anywhere else.
	Reconcile int `json:"reconcile,omitempty"`
	// Source is the nearest calling line outside the Kubernetes libraries, as
	// dir/file.go:88. It is empty for a call that a library made by itself.
	Source string `json:"source,omitempty"`
	// Function is the one that Source is in, as controllers.(*Reconciler).update. Unlike
	// Source it stays the same when lines move. A closure counts as the function around it.
	Function string `json:"function,omitempty"`
	// Outside is set for a call to a stub, whose Resource is [OutsideResource].
	Outside *Outside `json:"outside,omitempty"`
}

// Mutates reports whether the call asks for a change. A pod exec may, whatever its verb.
func (c *Call) Mutates() bool {
	return c.Verb != "get" && c.Verb != "list" && c.Verb != "watch" || c.Subresource == "exec"
}

// String gives the form used in stories: update pods/web-0/status.
func (c *Call) String() string {
	if c.Outside != nil {
		return c.Outside.Method + " " + c.Name
	}
	s := c.Verb + " " + c.Ref.String()
	if c.Subresource != "" {
		s += "/" + c.Subresource
	}
	return s
}

// Reply is what a process got for a [Call].
type Reply struct {
	// Code is the HTTP status, or 0 if no answer arrived.
	Code    int                 `json:"code"`
	Reason  metav1.StatusReason `json:"reason,omitempty"`
	Message string              `json:"message,omitempty"`
	// RetryAfter is the server's hint, whether in the header or the body.
	RetryAfter time.Duration `json:"retryAfter,omitempty"`
	// Fault is the kind of fault that made this reply, if any did.
	Fault string `json:"fault,omitempty"`
	// Denied is what the process's roles lacked, if that is why the call was forbidden.
	Denied []Permission `json:"denied,omitempty"`
	// Revision is the resourceVersion of a list.
	Revision int64 `json:"revision,omitempty"`
	// Objects are the states that the reply showed.
	Objects []Version `json:"objects,omitempty"`
}

// OK reports whether the call succeeded.
func (r *Reply) OK() bool { return r.Code >= 200 && r.Code < 300 }

// Change is an object being added, modified or deleted.
type Change struct {
	Type watch.EventType `json:"type"`
	Version
	// Object is the new state or, for a deletion, the last one.
	Object Object `json:"-"`
	// Previous is the state before. It is nil for an addition.
	Previous Object `json:"-"`
}

// ProbeKind says what a [Probe] measured.
type ProbeKind string

// The kinds of probe, and what their Path holds.
const (
	ProbeCollection ProbeKind = "collection" // a map, slice or sync.Map: Reconciler.retries.entries
	ProbeGoroutines ProbeKind = "goroutines" // the line that started them
	ProbeSeries     ProbeKind = "series"     // a Prometheus metric's name
	ProbeGauge      ProbeKind = "gauge"      // the name that the user gave
)

// Probe is the size of one thing inside a process, taken while the world was idle.
type Probe struct {
	Kind ProbeKind `json:"kind"`
	Path string    `json:"path"`
	Size int       `json:"size"`
	// Entries has, for each entry of a collection, the strings found in it: those
	// of its key first. A namespace and name side by side become "namespace/name".
	// Entries are sorted, and there may be fewer than Size.
	Entries [][]string `json:"entries,omitempty"`
}
