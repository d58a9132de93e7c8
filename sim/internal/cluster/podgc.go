package cluster

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/utils/ptr"

	"github.com/squall/squall/sim/trace"
)

// missingNodeQuarantine is how long a Node must be missing before its pods are collected.
const missingNodeQuarantine = 40 * time.Second

// podCollector force-deletes pods that no kubelet will ever finish.
type podCollector struct {
	component
	queue *queue[trace.Ref]
	nodes map[string]*corev1.Node
	// orphanedAt is when each pod was first seen without its node.
	orphanedAt map[trace.Ref]time.Time
}

func newPodCollector(c component) observer {
	p := &podCollector{component: c, nodes: map[string]*corev1.Node{}, orphanedAt: map[trace.Ref]time.Time{}}
	p.queue = newQueue(c, p.sync)
	return p
}

func (p *podCollector) observe(change *trace.Change) {
	switch object := change.Object.(type) {
	case *corev1.Node:
		p.nodes[object.Name] = object
		if change.Type == watch.Deleted {
			delete(p.nodes, object.Name)
		}
		if change.Type != watch.Modified || outOfService(object) {
			p.queue.add(p.indexes.onNode.sorted(object.Name)...)
		}
	case *corev1.Pod:
		if change.Type == watch.Deleted {
			delete(p.orphanedAt, change.Ref)
			p.queue.cancel(change.Ref)
		} else if p.orphaned(object) || p.stranded(object) {
			p.queue.add(change.Ref)
		}
	}
}

func outOfService(node *corev1.Node) bool {
	return node != nil && !nodeReady(node) &&
		slices.ContainsFunc(node.Spec.Taints, func(t corev1.Taint) bool { return t.Key == corev1.TaintNodeOutOfService })
}

func (p *podCollector) orphaned(pod *corev1.Pod) bool {
	return pod.Spec.NodeName != "" && p.nodes[pod.Spec.NodeName] == nil
}

func (p *podCollector) stranded(pod *corev1.Pod) bool {
	return deleting(pod) && (pod.Spec.NodeName == "" || outOfService(p.nodes[pod.Spec.NodeName]))
}

func (p *podCollector) sync(ref trace.Ref) error {
	pod := get[*corev1.Pod](p.api, ref)
	if pod == nil || !p.orphaned(pod) {
		delete(p.orphanedAt, ref)
		if pod != nil && p.stranded(pod) {
			return p.collect(pod)
		}
		return nil
	}
	if _, seen := p.orphanedAt[ref]; !seen {
		p.orphanedAt[ref] = p.host.Now()
	}
	if due := p.orphanedAt[ref].Add(missingNodeQuarantine); !p.reached(due) {
		p.queue.at(ref, due)
		return nil
	}
	return p.collect(pod)
}

// collect fails the pod first, so that its owner sees an end even if a finalizer holds it.
func (p *podCollector) collect(pod *corev1.Pod) (err error) {
	if !podEnded(pod) {
		pod, err = edit(p.component, podKind, "status", pod, func(pod *corev1.Pod) {
			pod.Status.Phase, pod.Status.ObservedGeneration = corev1.PodFailed, pod.Generation
			if p.orphaned(pod) {
				p.setPodCondition(&pod.Status, disruption(pod, "DeletionByPodGC", "PodGC: node no longer exists"))
			}
		})
	}
	if err != nil || ptr.Deref(pod.DeletionGracePeriodSeconds, 1) == 0 {
		return err
	}
	return p.remove(podKind, pod, *metav1.NewDeleteOptions(0))
}
