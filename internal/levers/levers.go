// Package levers lets faults and scenarios reach inside a world without making
// that reach part of the public API. Every method must be called on the world's
// own goroutine: from the body of a run, or from a callback registered here.
package levers

import (
	"math/rand/v2"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/squall/squall/sim/trace"
)

// Of returns the levers of a *sim.World. Package sim sets it.
var Of func(world Handle) World

// Handle is a *sim.World, which this package cannot name.
type Handle interface{ Trace() *trace.Trace }

// World is everything that can be done to a world.
type World interface {
	Timeline
	Objects
	Wire
	Processes
	Machines
}

// Timeline is the clock, the seed and the record.
type Timeline interface {
	// Elapsed is the virtual time since the run began.
	Elapsed() time.Duration
	Rand() *rand.Rand
	// After runs f once d has passed. It does not keep the world from settling.
	After(d time.Duration, f func()) (cancel func())
	// Record stamps an event with the time and appends it to the trace.
	Record(event *trace.Event)
	// Observe calls f with each event as it is recorded. f may be inside the API
	// server, so it must leave any action to After.
	Observe(f func(*trace.Event))
	// SettleWithin is Settle with a limit of its own.
	SettleWithin(limit time.Duration) error
	// RunUntil moves the world until done, which is asked whenever all is idle, or for at most limit.
	RunUntil(limit time.Duration, done func() bool)
	// SampleDeeply adds goroutines and metric series, which are slow to count, to
	// the samples from now on.
	SampleDeeply()
	// CutShort reports whether the run has been ended early. Time no longer moves.
	CutShort() bool
	// End ends the run early, with nothing amiss.
	End()
	// Post has the world's goroutine run f. Unlike the rest, it may be called on any.
	Post(f func())
}

// Autoscaler is the writer that stands for the HorizontalPodAutoscaler controller.
const Autoscaler = "horizontal-pod-autoscaler"

// Objects is the API server with no wire, latency or fault in between. Reads
// return shared objects; writes take ownership of theirs and are recorded under
// actor. Writes need only Group and Resource in ref, and accept unstructured objects.
type Objects interface {
	Get(ref trace.Ref) trace.Object
	List(ref trace.Ref) []trace.Object
	Resource(kind schema.GroupKind) (ref trace.Ref, namespaced, ok bool)
	// CheckFields refuses a manifest for an unknown field, or a value of the wrong type.
	CheckFields(object *unstructured.Unstructured) error
	Create(actor string, ref trace.Ref, object trace.Object) (trace.Object, error)
	Update(actor string, ref trace.Ref, subresource string, object trace.Object) (trace.Object, error)
	// Restore stores an object as it is, UID and status included, in place of any namesake.
	Restore(actor string, ref trace.Ref, object trace.Object) error
	Delete(actor string, ref trace.Ref, options metav1.DeleteOptions) error
	// Scale reads a count of replicas through the scale subresource, and writes what to returns if that differs.
	Scale(actor, namespace string, target autoscalingv2.CrossVersionObjectReference, to func(replicas int32) int32) error
	// Evict asks the eviction subresource, which honours disruption budgets.
	Evict(actor string, pod trace.Ref) error
	Revision() int64
	// Compact moves the revision on, as other traffic would, and drops all history.
	Compact()
}

// Wire is what lies between the processes and the API server.
type Wire interface {
	// Intercept asks f about each request as it is sent, discovery aside. The
	// first answer that is not nil is used.
	Intercept(f func(*trace.Call) *Interference)
	// InterceptDiscovery asks f whether a process's discovery fails. f may record, and do nothing else.
	InterceptDiscovery(f func(process string) bool)
	// InterceptWebhooks asks f about each webhook call. An error is an outage.
	InterceptWebhooks(f func(name string) error)
	// MutatePods lets f change each pod that is being created, as a webhook would.
	MutatePods(f func(namespace string, pod *corev1.Pod))
	// DelayDeliveries asks f how late each watch event should be. Events keep
	// their order, and those due at one instant arrive together.
	DelayDeliveries(f func(watch *trace.Call, event trace.Version) time.Duration)
	// FlushDeliveries makes every delayed event due now.
	FlushDeliveries()
	// Watches returns the open watches, oldest first.
	Watches() []Watch
}

// Interference is what a fault does to one request.
type Interference struct {
	// Fault is the fault's kind, for [trace.Reply].
	Fault string
	// Delay holds the request on its way to the server.
	Delay time.Duration
	// Status is answered in place of the server's reply.
	Status *metav1.Status
	// RetryAfterSeconds sets the Retry-After header of that answer.
	RetryAfterSeconds int
	// PlainText sends only the message of Status, as the filters in front of the real server do.
	PlainText bool
	// Drop breaks the connection in place of any reply.
	Drop bool
	// Commit lets the server handle the request in spite of Status or Drop.
	Commit bool
	// AsOf serves a read that allows any resourceVersion from this older revision.
	AsOf int64
	// Before and Served run just before and just after the request's turn at the
	// server. They may use any lever.
	Before, Served func()
}

// Watch is an open watch. Ending it loses the events still on their way.
type Watch interface {
	Call() *trace.Call
	// Close ends the stream cleanly.
	Close()
	// Expire ends it with a 410 event.
	Expire()
}

// Processes controls operators, clients and the programs of containers by name.
// Each method reports whether there was such a process to act on.
type Processes interface {
	// Running returns the names of the live processes with a role, in start order.
	Running(role trace.Role) []string
	// Crash cuts an operator off, cancels it, and starts it anew after down.
	Crash(process string, down time.Duration) bool
	// Stop asks a process to end, as SIGTERM does.
	Stop(process string) bool
	// Revive starts every operator that is down, now.
	Revive()
	// Pause holds everything to and from the process. Its timers still run.
	Pause(process string, paused bool) bool
	// Skew offsets the clock that the process is handed, across restarts too.
	Skew(process string, offset time.Duration) bool
}

// Stage is a point in a pod's start at which a fault can stop it.
type Stage string

// The stages, in order. Each is asked about again at every retry.
const (
	Scheduling     Stage = "scheduling"
	Admission      Stage = "admission"
	ImagePull      Stage = "image-pull"
	InitContainer  Stage = "init-container"
	ContainerStart Stage = "container"
)

// Machines are the nodes and their kubelets. A bool reports whether the action applied.
type Machines interface {
	// Obstruct asks f whether to stop a pod at a stage. container is empty for
	// [Scheduling] and [Admission].
	Obstruct(f func(stage Stage, pod *corev1.Pod, container string) bool)
	// Reschedule looks again at unschedulable pods.
	Reschedule()
	// KillContainer ends a container, the first if none is named.
	KillContainer(pod trace.Ref, container string, code int32, reason string) bool
	// EvictByKubelet fails a pod as node pressure does.
	EvictByKubelet(pod trace.Ref) bool
	// LoseNode silences a node's kubelet and kills its containers unseen.
	LoseNode(name string) bool
	// ShutDownNode has a kubelet stop its pods within grace, and take no more.
	ShutDownNode(name string, grace time.Duration) bool
	// RestoreNode brings a node back, even if it was deleted.
	RestoreNode(name string) bool
	SetDiskPressure(name string, on bool) bool
}
