package cluster

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/squall/squall/sim/trace"
)

// ephemeralVolumes creates the claims behind a pod's ephemeral volumes.
type ephemeralVolumes struct {
	component
	queue *queue[trace.Ref]
}

func newEphemeralVolumes(c component) observer {
	e := &ephemeralVolumes{component: c}
	e.queue = newQueue(c, e.sync)
	return e
}

func isEphemeral(v corev1.Volume) bool {
	return v.Ephemeral != nil && v.Ephemeral.VolumeClaimTemplate != nil
}

func (e *ephemeralVolumes) observe(change *trace.Change) {
	if pod, ok := change.Object.(*corev1.Pod); ok && change.Type == watch.Added && slices.ContainsFunc(pod.Spec.Volumes, isEphemeral) {
		e.queue.add(change.Ref)
	}
	if kindOf(change.Ref) == claimKind && change.Type == watch.Deleted {
		e.queue.add(e.indexes.claimUsers.sorted(change.Ref)...)
	}
}

func (e *ephemeralVolumes) sync(ref trace.Ref) error {
	pod := get[*corev1.Pod](e.api, ref)
	if pod == nil || deleting(pod) {
		return nil
	}
	for _, v := range filter(pod.Spec.Volumes, isEphemeral) {
		template := v.Ephemeral.VolumeClaimTemplate.DeepCopy()
		pvc := &claim{ObjectMeta: template.ObjectMeta, Spec: template.Spec}
		pvc.Namespace, pvc.Name = pod.Namespace, ephemeralClaimName(pod, &v)
		pvc.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(pod, corev1.SchemeGroupVersion.WithKind("Pod"))}
		if err := e.ensure(claimKind, pvc); err != nil {
			return err
		}
	}
	return nil
}
