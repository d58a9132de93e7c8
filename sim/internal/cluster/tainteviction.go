package cluster

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/squall/squall/sim/trace"
)

// taintEviction deletes pods from nodes with NoExecute taints once their tolerations run out.
type taintEviction struct {
	component
	queue   *queue[trace.Ref]
	tainted map[string]*corev1.Node
	// since is when each pod was first seen under a taint.
	since map[trace.Ref]time.Time
}

func newTaintEviction(c component) observer {
	t := &taintEviction{component: c, tainted: map[string]*corev1.Node{}, since: map[trace.Ref]time.Time{}}
	t.queue = newQueue(c, t.sync)
	return t
}

func evicts(taint corev1.Taint) bool { return taint.Effect == corev1.TaintEffectNoExecute }

func (t *taintEviction) observe(change *trace.Change) {
	switch object := change.Object.(type) {
	case *corev1.Node:
		was := t.tainted[object.Name] != nil
		delete(t.tainted, object.Name)
		if change.Type != watch.Deleted && slices.ContainsFunc(object.Spec.Taints, evicts) {
			t.tainted[object.Name] = object
		}
		if was || t.tainted[object.Name] != nil {
			t.queue.add(t.indexes.onNode.sorted(object.Name)...)
		}
	case *corev1.Pod:
		if change.Type == watch.Deleted {
			delete(t.since, change.Ref)
		}
		if t.tainted[object.Spec.NodeName] != nil {
			t.queue.add(change.Ref)
		}
	}
}

func (t *taintEviction) sync(ref trace.Ref) (err error) {
	pod := get[*corev1.Pod](t.api, ref)
	if pod == nil {
		return nil
	}
	patience, limited := tolerated(pod, t.tainted[pod.Spec.NodeName])
	if !limited || deleting(pod) {
		delete(t.since, ref)
		return nil
	}
	if _, seen := t.since[ref]; !seen {
		t.since[ref] = t.host.Now()
	}
	if due := t.since[ref].Add(patience); !t.reached(due) {
		t.queue.at(ref, due)
		return nil
	}
	pod, err = edit(t.component, podKind, "status", pod, func(pod *corev1.Pod) {
		t.setPodCondition(&pod.Status, disruption(pod, "DeletionByTaintManager", "Taint manager: deleting due to NoExecute taint"))
	})
	if err != nil {
		return err
	}
	return t.remove(podKind, pod, metav1.DeleteOptions{})
}

// tolerated returns how long the pod may stay on the node, if there is a limit.
func tolerated(pod *corev1.Pod, node *corev1.Node) (patience time.Duration, limited bool) {
	if node == nil {
		return 0, false
	}
	var limits []time.Duration
	for _, taint := range filter(node.Spec.Taints, evicts) {
		if t := toleration(pod, &taint); t == nil {
			return 0, true
		} else if t.TolerationSeconds != nil {
			limits = append(limits, seconds(*t.TolerationSeconds))
		}
	}
	if len(limits) == 0 {
		return 0, false
	}
	return slices.Min(limits), true
}
