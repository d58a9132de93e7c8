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

const provisionerName = "volume-provisioner"

// provisioner stands in for the CSI driver of every StorageClass: it creates,
// grows and deletes volumes.
type provisioner struct {
	component
	queue *queue[trace.Ref]
}

func newProvisioner(c component) observer {
	p := &provisioner{component: c}
	p.queue = newQueue(c, p.sync)
	return p
}

func (p *provisioner) observe(change *trace.Change) {
	if pvc, ok := change.Object.(*claim); ok && ptr.Deref(pvc.Spec.VolumeAttributesClassName, "") != "" {
		p.host.Note("a claim names a VolumeAttributesClass, but nothing applies it or reports it in the claim's status")
	}
	if change.Type != watch.Deleted && p.task(change.Object) != nil {
		p.queue.at(change.Ref, p.host.Now().Add(p.between(300*time.Millisecond, 700*time.Millisecond)))
	}
}

func (p *provisioner) sync(ref trace.Ref) error {
	if task := p.task(p.api.Get(ref)); task != nil {
		return task()
	}
	return nil
}

// task returns what the driver owes the object, or nil.
func (p *provisioner) task(object trace.Object) func() error {
	switch o := object.(type) {
	case *claim:
		if o.Spec.VolumeName == "" && o.Annotations[provisionerAnnotation] != "" && !deleting(o) {
			return func() error { return p.provision(o) }
		}
		if o.Status.Phase == corev1.ClaimBound && o.Spec.Resources.Requests.Storage().Cmp(*o.Status.Capacity.Storage()) > 0 {
			return func() error { return p.resize(o) }
		}
	case *volume:
		if o.Status.Phase == corev1.VolumeReleased && o.Spec.PersistentVolumeReclaimPolicy == corev1.PersistentVolumeReclaimDelete && !deleting(o) {
			return func() error { return p.remove(volumeKind, o, metav1.DeleteOptions{}) }
		}
	}
	return nil
}

func (p *provisioner) provision(pvc *claim) error {
	class, name := p.classOf(pvc), "pvc-"+string(pvc.UID)
	if class == nil || p.api.Get(volumeKind.ref("", name)) != nil {
		return nil
	}
	pvc = pvc.DeepCopy()
	_, err := p.create(volumeKind, &volume{
		ObjectMeta: metav1.ObjectMeta{Name: name, Annotations: map[string]string{provisionedByAnnotation: class.Provisioner}},
		Spec: corev1.PersistentVolumeSpec{
			Capacity:                      corev1.ResourceList{corev1.ResourceStorage: *pvc.Spec.Resources.Requests.Storage()},
			AccessModes:                   pvc.Spec.AccessModes,
			VolumeMode:                    pvc.Spec.VolumeMode,
			ClaimRef:                      claimReference(pvc),
			StorageClassName:              class.Name,
			PersistentVolumeReclaimPolicy: ptr.Deref(class.ReclaimPolicy, corev1.PersistentVolumeReclaimDelete),
			PersistentVolumeSource: corev1.PersistentVolumeSource{
				CSI: &corev1.CSIPersistentVolumeSource{Driver: "volumes.squall.dev", VolumeHandle: name},
			},
		},
	})
	return err
}

// resize shows the Resizing condition for one round, then grows the volume and the claim.
func (p *provisioner) resize(pvc *claim) error {
	pv, class := get[*volume](p.api, volumeKind.ref("", pvc.Spec.VolumeName)), p.classOf(pvc)
	if pv == nil || class == nil || !ptr.Deref(class.AllowVolumeExpansion, false) {
		return nil
	}
	resizing := func(c corev1.PersistentVolumeClaimCondition) bool {
		return c.Type == corev1.PersistentVolumeClaimResizing
	}
	if !slices.ContainsFunc(pvc.Status.Conditions, resizing) {
		_, err := edit(p.component, claimKind, "status", pvc, func(pvc *claim) {
			pvc.Status.Conditions = append(pvc.Status.Conditions, corev1.PersistentVolumeClaimCondition{
				Type: corev1.PersistentVolumeClaimResizing, Status: corev1.ConditionTrue, LastTransitionTime: p.timestamp(),
			})
		})
		return err
	}
	size := corev1.ResourceList{corev1.ResourceStorage: *pvc.Spec.Resources.Requests.Storage()}
	if _, err := edit(p.component, volumeKind, "", pv, func(pv *volume) { pv.Spec.Capacity = size.DeepCopy() }); err != nil {
		return err
	}
	_, err := edit(p.component, claimKind, "status", pvc, func(pvc *claim) {
		pvc.Status.Capacity, pvc.Status.Conditions = size.DeepCopy(), slices.DeleteFunc(pvc.Status.Conditions, resizing)
	})
	return err
}
