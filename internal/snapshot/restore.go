package snapshot

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/squall/squall/internal/history"
	"github.com/squall/squall/internal/levers"
	"github.com/squall/squall/internal/samples"
	"github.com/squall/squall/sim/trace"
)

const (
	// Step is the name of the step event at which the operators take over a restored cluster.
	Step = "restore"
	// warmUp lets pods start again and leases run out, before any operator looks.
	warmUp = 2 * time.Minute
	// longestCatchUp is how far the clock is moved on to reach the objects' own times.
	longestCatchUp = 365 * 24 * time.Hour
)

// World is a *sim.World.
type World interface {
	levers.Handle
	Advance(time.Duration)
}

var writers = map[string]string{byUser: trace.User, byOperator: history.PreviousRelease, byCluster: "cluster"}

// Restore stops the operators, puts the objects in place, lets their pods start, and starts the
// operators again. What the world was installed with is kept. An error is a *samples.BadInput.
func Restore(w World, objects []*unstructured.Unstructured) error {
	l := levers.Of(w)
	r := restorer{World: l, history: history.New(w.Trace()), uids: map[types.UID]bool{}}
	var ahead time.Duration
	for _, object := range objects {
		r.uids[object.GetUID()] = true
		if ahead = max(ahead, time.Until(object.GetCreationTimestamp().Time)); ahead > longestCatchUp {
			return &samples.BadInput{Object: object, Err: errors.New("it was created over a year after the run starts: set Options.Start")}
		}
	}
	for _, operator := range l.Running(trace.RoleOperator) {
		l.Crash(operator, 2*longestCatchUp)
	}
	w.Advance(ahead)
	for _, object := range ownersFirst(objects) {
		if err := r.restore(object); err != nil {
			return &samples.BadInput{Object: object, Err: err}
		}
	}
	w.Advance(warmUp)
	l.Record(&trace.Event{Type: trace.Step, Process: trace.User, Name: Step, Message: "the saved cluster"})
	l.Revive()
	return nil
}

// ownersFirst also puts the user's objects before the rest, as a history would have them.
func ownersFirst(objects []*unstructured.Unstructured) []*unstructured.Unstructured {
	byUID := map[types.UID]*unstructured.Unstructured{}
	for _, object := range objects {
		byUID[object.GetUID()] = object
	}
	rank := func(object *unstructured.Unstructured) (depth int) {
		if object.GetKind() == "Namespace" {
			return -2
		} else if makerOf(object) == byUser {
			return -1
		}
		for ; object != nil && len(object.GetOwnerReferences()) > 0 && depth < len(objects); depth++ {
			object = byUID[object.GetOwnerReferences()[0].UID]
		}
		return depth
	}
	return slices.SortedStableFunc(slices.Values(objects), func(a, b *unstructured.Unstructured) int { return cmp.Compare(rank(a), rank(b)) })
}

type restorer struct {
	levers.World
	// history is that of the world before it was restored.
	history *history.History
	uids    map[types.UID]bool
}

func (r restorer) restore(saved *unstructured.Unstructured) error {
	object := unmarked(saved)
	ref, namespaced, known := r.Resource(object.GroupVersionKind().GroupKind())
	if !known {
		return fmt.Errorf("the cluster has no kind %s in %s: add its CRD", object.GetKind(), object.GetAPIVersion())
	}
	if ref.Name = object.GetName(); namespaced {
		ref.Namespace = cmp.Or(object.GetNamespace(), metav1.NamespaceDefault)
		if namespace := (trace.Ref{Resource: "namespaces", Name: ref.Namespace}); r.Get(namespace) == nil {
			if _, err := r.Create(writers[byCluster], namespace, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: ref.Namespace}}); err != nil {
				return err
			}
		}
	}
	// What the operator made in its first second gives way: it would have found the older one.
	if namesake := r.history.Named(ref, r.history.End()); history.Bookkeeping(ref) || ref.Resource == "nodes" ||
		namesake != nil && namesake.Gone == nil && !r.history.IsProgram(namesake.Maker()) {
		return nil
	}
	if ref.Resource == "customresourcedefinitions" {
		return errors.New("a CRD is not restored: give it to the suite")
	}
	r.dropAbsentOwners(ref, object)
	if ref.Group == "" && ref.Resource == "pods" {
		r.preparePod(object)
	}
	return r.Restore(cmp.Or(writers[makerOf(saved)], writers[byCluster]), ref, object)
}

// dropAbsentOwners keeps the garbage collector from taking an object at once.
func (r restorer) dropAbsentOwners(ref trace.Ref, object *unstructured.Unstructured) {
	object.SetOwnerReferences(slices.DeleteFunc(object.GetOwnerReferences(), func(owner metav1.OwnerReference) bool {
		if !r.uids[owner.UID] {
			r.Record(&trace.Event{Type: trace.Note, Message: fmt.Sprintf("%s is restored without its owner, the %s %s, which was not saved", ref, owner.Kind, owner.Name)})
		}
		return !r.uids[owner.UID]
	}))
}

// preparePod has a pod that had not ended start again, on one of this cluster's nodes.
func (r restorer) preparePod(pod *unstructured.Unstructured) {
	phase, _, _ := unstructured.NestedString(pod.Object, "status", "phase")
	ended := phase == string(corev1.PodSucceeded) || phase == string(corev1.PodFailed)
	if node, _, _ := unstructured.NestedString(pod.Object, "spec", "nodeName"); ended || r.Get(trace.Ref{Resource: "nodes", Name: node}) == nil {
		unstructured.RemoveNestedField(pod.Object, "spec", "nodeName")
	}
	if !ended {
		pod.Object["status"] = map[string]any{"phase": string(corev1.PodPending)}
	}
}
