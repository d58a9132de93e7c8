package cluster

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/squall/squall/sim/trace"
)

// A rollout writes its owner's status a few times for each pod, so the limit on
// repeats of one write grows with the number of pods.
const (
	repeatsAllowed = 100
	repeatsPerPod  = 20
)

// loopGuard catches a part that keeps itself busy. It counts how often each part
// repeats a write, and starts again at every cause that would keep a real cluster
// busy too.
type loopGuard struct {
	host    Host
	repeats map[repeat]int
	// mostPods is the highest that pods has been since the last cause.
	pods, mostPods int
}

type repeat struct {
	actor string
	ref   trace.Ref
}

// excuse says that what follows has a cause outside the controllers.
func (g *loopGuard) excuse() { g.repeats, g.mostPods = nil, g.pods }

func (g *loopGuard) observe(actor string, isPart bool, change *trace.Change) {
	if kindOf(change.Ref) == podKind {
		switch change.Type {
		case watch.Added:
			g.pods++
		case watch.Deleted:
			g.pods--
		}
		g.mostPods = max(g.mostPods, g.pods)
	}
	switch {
	case change.Resource == "events" || change.Resource == "leases":
	case !isPart && !onlyReports(change), podMishap(change), actor == "kubelet" && kindOf(change.Ref) == nodeKind:
		g.excuse()
	case isPart && actor != "kubelet": // a container may crash for ever
		g.count(actor, change)
	}
}

func (g *loopGuard) count(actor string, change *trace.Change) {
	key := repeat{actor, change.Ref}
	if prefix := change.Object.GetGenerateName(); prefix != "" && change.Type == watch.Added {
		key.ref.Name = prefix + "*"
	}
	if g.repeats == nil {
		g.repeats = map[repeat]int{}
	}
	if g.repeats[key]++; g.repeats[key] > repeatsAllowed+repeatsPerPod*g.mostPods {
		g.host.Looped(fmt.Sprintf("Squall's own %s writes %s over and over, which is no fault of the operator's", actor, key.ref))
		g.excuse()
	}
}

// onlyReports is true of a custom resource's new status. An operator writes one at
// each turn of a loop that it watches, and that must not excuse the loop.
func onlyReports(change *trace.Change) bool {
	before, after := states[*unstructured.Unstructured](change)
	return before != nil && after != nil && before.GetGeneration() == after.GetGeneration() &&
		slices.Equal(ownerUIDs(before), ownerUIDs(after)) && slices.Equal(before.GetFinalizers(), after.GetFinalizers())
}

// podMishap reports whether a pod that its owner still wanted has ended, stopped
// being ready or been marked for eviction.
func podMishap(change *trace.Change) bool {
	old, pod := states[*corev1.Pod](change)
	if old == nil || pod == nil || deleting(pod) {
		return false
	}
	return podEnded(pod) && !podEnded(old) || podReady(old) && !podReady(pod) ||
		podConditionTrue(&pod.Status, corev1.DisruptionTarget) && !podConditionTrue(&old.Status, corev1.DisruptionTarget)
}

// excuseMutation is for an object that was not stored as its controller sent it. A webhook
// that changes what a controller recognises its children by makes real ones loop too.
func (c *Cluster) excuseMutation() {
	if len(c.api.List(mutatingWebhookKind.ref("", ""))) > 0 {
		c.guard.excuse()
	}
}
