package cluster

import (
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"github.com/squall/squall/sim/trace"
)

// lookUpDelay is for an object written with an owner that is in doubt. The real collector
// asks the server under a rate limit, which paces an operator that keeps making such children.
const lookUpDelay = 300 * time.Millisecond

// collector deletes objects whose owners are gone, and carries out foreground and orphan deletions.
type collector struct {
	component
	queue *queue[trace.Ref]
	live  map[types.UID]liveObject
	// gone are deleted owners that still have dependents. Their kind may have
	// gone with them, and then nothing else shows that they ever existed.
	gone map[types.UID]struct{}
}

type liveObject struct {
	ref trace.Ref
	// waiting is true during a foreground deletion.
	waiting bool
}

func newCollector(c component) observer {
	g := &collector{component: c, live: map[types.UID]liveObject{}, gone: map[types.UID]struct{}{}}
	g.queue = newQueue(c, g.sync)
	return g
}

func deletingWith(object metav1.Object, finalizer string) bool {
	return deleting(object) && slices.Contains(object.GetFinalizers(), finalizer)
}

func (g *collector) observe(change *trace.Change) {
	before, after := states[trace.Object](change)
	uid := change.Object.GetUID()
	for _, owner := range ownerUIDs(before) {
		if g.live[owner].waiting {
			g.queue.add(g.live[owner].ref)
		}
		if len(g.indexes.dependents[owner]) == 0 {
			delete(g.gone, owner)
		}
	}
	if after == nil {
		delete(g.live, uid)
		if len(g.indexes.dependents[uid]) > 0 {
			g.gone[uid] = struct{}{}
			g.queue.add(g.indexes.dependents.sorted(uid)...)
		}
		return
	}
	waiting := deletingWith(after, metav1.FinalizerDeleteDependents)
	if waiting && !g.live[uid].waiting {
		g.queue.add(g.indexes.dependents.sorted(uid)...)
	}
	g.live[uid] = liveObject{change.Ref, waiting}
	suspect := slices.ContainsFunc(after.GetOwnerReferences(), func(reference metav1.OwnerReference) bool {
		owner, ok := g.live[reference.UID]
		return !ok || owner.waiting || owner.ref.Namespace != "" && owner.ref.Namespace != change.Namespace
	})
	switch {
	case waiting || deletingWith(after, metav1.FinalizerOrphanDependents):
		g.queue.add(change.Ref)
	case suspect:
		g.queue.at(change.Ref, g.host.Now().Add(lookUpDelay))
	}
}

func (g *collector) sync(ref trace.Ref) error {
	switch object := g.api.Get(ref); {
	case object == nil:
		return nil
	case deletingWith(object, metav1.FinalizerOrphanDependents):
		return g.orphanDependents(kindOf(ref), object)
	case deletingWith(object, metav1.FinalizerDeleteDependents):
		if g.blocked(object.GetUID()) {
			return nil
		}
		return g.removeFinalizer(kindOf(ref), object, metav1.FinalizerDeleteDependents)
	case deleting(object):
		return nil
	default:
		return g.collect(kindOf(ref), object)
	}
}

func (g *collector) orphanDependents(k kind, owner trace.Object) error {
	for _, ref := range g.indexes.dependents.sorted(owner.GetUID()) {
		if dependent := g.api.Get(ref); dependent != nil {
			if err := g.disown(kindOf(ref), dependent, owner.GetUID()); err != nil {
				return err
			}
		}
	}
	return g.removeFinalizer(k, owner, metav1.FinalizerOrphanDependents)
}

// disown removes owner references from an object.
func (c component) disown(k kind, object trace.Object, owners ...types.UID) error {
	_, err := edit(c, k, "", object, func(o trace.Object) {
		o.SetOwnerReferences(filter(o.GetOwnerReferences(), func(r metav1.OwnerReference) bool { return !slices.Contains(owners, r.UID) }))
	})
	return err
}

func (g *collector) blocked(owner types.UID) bool {
	blocks := func(r metav1.OwnerReference) bool { return r.UID == owner && ptr.Deref(r.BlockOwnerDeletion, false) }
	for ref := range g.indexes.dependents[owner] {
		if dependent := g.api.Get(ref); dependent != nil && slices.ContainsFunc(dependent.GetOwnerReferences(), blocks) {
			return true
		}
	}
	return false
}

// collect deletes the object if no owner is left to keep it.
func (g *collector) collect(k kind, object trace.Object) error {
	var leaving []types.UID
	awaited := false
	for _, reference := range object.GetOwnerReferences() {
		owner, ref, resolvable := g.lookUpOwner(object, reference)
		_, gone := g.gone[reference.UID]
		switch {
		case !resolvable && (ref.Resource != "" || !gone):
			return nil
		case owner == nil:
			leaving = append(leaving, reference.UID)
		case deletingWith(owner, metav1.FinalizerDeleteDependents):
			leaving, awaited = append(leaving, reference.UID), true
		}
	}
	policy := metav1.DeletePropagationBackground
	switch {
	case len(leaving) == 0:
		return nil
	case len(leaving) < len(object.GetOwnerReferences()):
		return g.disown(k, object, leaving...)
	case awaited && len(g.indexes.dependents[object.GetUID()]) > 0:
		if err := g.breakCycle(k, object); err != nil {
			return err
		}
		policy = metav1.DeletePropagationForeground
	case slices.Contains(object.GetFinalizers(), metav1.FinalizerOrphanDependents):
		policy = metav1.DeletePropagationOrphan
	case slices.Contains(object.GetFinalizers(), metav1.FinalizerDeleteDependents):
		policy = metav1.DeletePropagationForeground
	}
	return g.remove(k, object, metav1.DeleteOptions{PropagationPolicy: &policy})
}

// lookUpOwner follows an owner reference. resolvable is false for an unknown
// kind, and for a namespaced owner of a cluster-scoped object.
func (c *Cluster) lookUpOwner(dependent metav1.Object, reference metav1.OwnerReference) (owner trace.Object, ref trace.Ref, resolvable bool) {
	ref, namespaced, ok := c.api.Resource(schema.FromAPIVersionAndKind(reference.APIVersion, reference.Kind).GroupKind())
	if !ok || namespaced && dependent.GetNamespace() == "" {
		return nil, ref, false
	}
	if ref.Name = reference.Name; namespaced {
		ref.Namespace = dependent.GetNamespace()
	}
	if owner = c.api.Get(ref); owner == nil || owner.GetUID() != reference.UID {
		return nil, ref, true
	}
	return owner, ref, true
}

// breakCycle stops the object from blocking its owners if one of its own
// dependents is already waiting, since the two may be waiting for each other.
func (g *collector) breakCycle(k kind, object trace.Object) error {
	dependents := getAll[trace.Object](g.api, g.indexes.dependents.sorted(object.GetUID()))
	if !slices.ContainsFunc(dependents, func(o trace.Object) bool { return deletingWith(o, metav1.FinalizerDeleteDependents) }) {
		return nil
	}
	_, err := edit(g.component, k, "", object, func(o trace.Object) {
		references := o.GetOwnerReferences()
		for i := range references {
			if references[i].BlockOwnerDeletion != nil {
				references[i].BlockOwnerDeletion = ptr.To(false)
			}
		}
		o.SetOwnerReferences(references)
	})
	return err
}
