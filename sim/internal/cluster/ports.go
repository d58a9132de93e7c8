package cluster

import (
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/squall/squall/internal/levers"
	"github.com/squall/squall/sim/trace"
)

// API is the API server as the cluster's components see it. Reads are never
// stale and return shared objects, which must be copied before any change.
// Writes take ownership of their argument, return the usual Status errors, and
// are recorded under actor.
type API interface {
	// Get returns nil if there is no such object.
	Get(ref trace.Ref) trace.Object
	// List returns a collection sorted by namespace and name. With no namespace
	// in ref it spans them all.
	List(ref trace.Ref) []trace.Object
	// Resource maps a kind to its collection.
	Resource(kind schema.GroupKind) (ref trace.Ref, namespaced, ok bool)
	// Create, like the other writes, needs only Group and Resource in ref.
	Create(actor string, ref trace.Ref, object trace.Object) (trace.Object, error)
	// Update writes the object or one of its subresources: "status", a pod's
	// "binding" (which takes spec.nodeName) or a namespace's "finalize".
	Update(actor string, ref trace.Ref, subresource string, object trace.Object) (trace.Object, error)
	// Delete needs the whole ref.
	Delete(actor string, ref trace.Ref, options metav1.DeleteOptions) error
}

// Host is the world around the cluster. Everything runs on one goroutine, and no
// callback is made from inside another call.
type Host interface {
	Now() time.Time
	// After runs f once d has passed.
	After(d time.Duration, f func()) (cancel func())
	// Periodic is After for work that never ends, which must not keep the world from settling. It may come late.
	Periodic(d time.Duration, f func()) (cancel func())
	// Unmodelled makes the run inconclusive, and Note only remarks. Each text is
	// recorded once.
	Unmodelled(feature string)
	Note(text string)
	// Looped ends the run as inconclusive, because a part will never come to rest.
	Looped(text string)
	// Obstacle asks whether a fault stops the pod at this stage. container is
	// empty for [levers.Scheduling] and [levers.Admission].
	Obstacle(stage levers.Stage, pod *corev1.Pod, container string) bool
	// StartContainer starts the program registered for the container's image, or
	// returns nil if there is none. exited is called once, unless Kill comes first.
	StartContainer(pod *corev1.Pod, container *corev1.Container, exited func(code int32, message string)) Container
}

// Container is a running program.
type Container interface {
	// PreStop runs the program's preStop hook and calls done when it ends.
	PreStop(done func())
	// Terminate is SIGTERM.
	Terminate()
	// Kill is SIGKILL.
	Kill()
}
