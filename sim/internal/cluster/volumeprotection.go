package cluster

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/utils/ptr"

	"github.com/squall/squall/sim/trace"
)

const (
	claimFinalizer  = "kubernetes.io/pvc-protection"
	volumeFinalizer = "kubernetes.io/pv-protection"
)

// volumeProtection holds a deleted claim while a pod uses it, and a deleted volume while it is bound.
type volumeProtection struct {
	component
	queue *queue[trace.Ref]
}

func newVolumeProtection(c component) observer {
	p := &volumeProtection{component: c}
	p.queue = newQueue(c, p.sync)
	return p
}

func protectionOf(ref trace.Ref) string {
	if kindOf(ref) == claimKind {
		return claimFinalizer
	}
	return volumeFinalizer
}

func (p *volumeProtection) observe(change *trace.Change) {
	switch object := change.Object.(type) {
	case *claim, *volume:
		if deleting(object) == slices.Contains(object.GetFinalizers(), protectionOf(change.Ref)) {
			p.queue.add(change.Ref)
		}
	case *corev1.Pod:
		if change.Type == watch.Deleted || !usesVolumes(object) {
			p.queue.add(claimsOf(object)...)
		}
	}
}

// usesVolumes is true even of a pod that has ended, until its kubelet lets it go.
func usesVolumes(pod *corev1.Pod) bool { return pod.Spec.NodeName != "" && !shutDown(pod) }

func shutDown(pod *corev1.Pod) bool {
	return deleting(pod) && ptr.Deref(pod.DeletionGracePeriodSeconds, 1) == 0
}

func (p *volumeProtection) sync(ref trace.Ref) error {
	object, finalizer := p.api.Get(ref), protectionOf(ref)
	switch {
	case object == nil:
	case deleting(object) && !p.inUse(object):
		return p.removeFinalizer(kindOf(ref), object, finalizer)
	case !deleting(object) && !slices.Contains(object.GetFinalizers(), finalizer):
		_, err := edit(p.component, kindOf(ref), "", object, func(o trace.Object) { o.SetFinalizers(append(o.GetFinalizers(), finalizer)) })
		return err
	}
	return nil
}

func (p *volumeProtection) inUse(object trace.Object) bool {
	if pv, ok := object.(*volume); ok {
		return pv.Status.Phase == corev1.VolumeBound
	}
	return slices.ContainsFunc(getAll[*corev1.Pod](p.api, p.indexes.claimUsers.sorted(claimKind.of(object))), func(pod *corev1.Pod) bool {
		// A pod's own ephemeral claim must not wait for it, or neither would go.
		return usesVolumes(pod) || pod.Spec.NodeName != "" && !metav1.IsControlledBy(object, pod)
	})
}
