package cluster

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	"github.com/squall/squall/sim/trace"
)

// Names that the default StorageClass has.
const (
	defaultClassName       = "standard"
	defaultProvisioner     = "squall.dev/volumes"
	defaultClassAnnotation = "storageclass.kubernetes.io/is-default-class"
)

func (c *Cluster) createDefaultClass() error {
	if c.defaultClass() != nil || !c.enabled(provisionerName) {
		return nil
	}
	_, err := component{c, provisionerName}.create(classKind, &storagev1.StorageClass{
		ObjectMeta:           metav1.ObjectMeta{Name: defaultClassName, Annotations: map[string]string{defaultClassAnnotation: "true"}},
		Provisioner:          defaultProvisioner,
		AllowVolumeExpansion: ptr.To(true),
	})
	if err != nil && !apierrors.IsAlreadyExists(err) {
		return fmt.Errorf("create the default StorageClass: %w", err)
	}
	return nil
}

// defaultClass is the newest class that is marked as the default, or nil.
func (c *Cluster) defaultClass() *storagev1.StorageClass {
	classes := filter(list[*storagev1.StorageClass](c.api, classKind, ""), func(class *storagev1.StorageClass) bool {
		return class.Annotations[defaultClassAnnotation] == "true"
	})
	if len(classes) == 0 {
		return nil
	}
	return slices.MaxFunc(classes, func(a, b *storagev1.StorageClass) int { return a.CreationTimestamp.Compare(b.CreationTimestamp.Time) })
}

func (c *Cluster) classOf(pvc *claim) *storagev1.StorageClass {
	return get[*storagev1.StorageClass](c.api, classKind.ref("", claimClass(pvc)))
}

func waitsForConsumer(class *storagev1.StorageClass) bool {
	return class != nil && ptr.Deref(class.VolumeBindingMode, "") == storagev1.VolumeBindingWaitForFirstConsumer
}

func provisions(class *storagev1.StorageClass) bool {
	return class != nil && class.Provisioner != noProvisioner
}

// reservedFor is the claim that a volume names, or the zero Ref.
func reservedFor(pv *volume) trace.Ref {
	if pv.Spec.ClaimRef == nil {
		return trace.Ref{}
	}
	return claimKind.ref(pv.Spec.ClaimRef.Namespace, pv.Spec.ClaimRef.Name)
}

// reservedVolume returns a volume that already names the claim.
func (c *Cluster) reservedVolume(pvc *claim) *volume {
	for _, pv := range getAll[*volume](c.api, c.indexes.reserved.sorted(claimKind.of(pvc))) {
		if namesClaim(pv, pvc) && suits(pv, pvc) {
			return pv
		}
	}
	return nil
}

// matchVolume returns the claim's reserved volume or else the smallest free one
// that will do. If node is not nil, the volume must be reachable from it.
func (c *Cluster) matchVolume(pvc *claim, node *corev1.Node) *volume {
	if pv := c.reservedVolume(pvc); pv != nil {
		return pv
	}
	free := filter(getAll[*volume](c.api, c.indexes.reserved.sorted(trace.Ref{})), func(pv *volume) bool {
		return suits(pv, pvc) && sameClass(pv, pvc) &&
			(pvc.Spec.Selector == nil || compile(pvc.Spec.Selector).Matches(labels.Set(pv.Labels))) &&
			(node == nil || reachableFrom(pv, node))
	})
	if len(free) == 0 {
		return nil
	}
	return slices.MinFunc(free, func(a, b *volume) int {
		return cmp.Or(cmp.Compare(len(a.Spec.AccessModes), len(b.Spec.AccessModes)), a.Spec.Capacity.Storage().Cmp(*b.Spec.Capacity.Storage()))
	})
}

// binder pairs claims with volumes, and keeps the phases of both.
type binder struct {
	component
	queue   *queue[trace.Ref]
	pending map[trace.Ref]struct{}
}

func newBinder(c component) observer {
	b := &binder{component: c, pending: map[trace.Ref]struct{}{}}
	b.queue = newQueue(c, b.sync)
	return b
}

func (b *binder) observe(change *trace.Change) {
	switch object := change.Object.(type) {
	case *claim:
		b.queue.add(change.Ref)
		b.queue.add(b.indexes.reserved.sorted(change.Ref)...)
	case *volume:
		b.queue.add(change.Ref)
		if object.Spec.ClaimRef != nil {
			b.queue.add(reservedFor(object))
		} else {
			b.wakePending()
		}
	case *storagev1.StorageClass:
		b.wakePending()
	}
}

func (b *binder) wakePending() { b.queue.add(slices.SortedFunc(maps.Keys(b.pending), compareRefs)...) }

func (b *binder) sync(ref trace.Ref) error {
	delete(b.pending, ref)
	switch object := b.api.Get(ref).(type) {
	case *volume:
		return b.syncVolume(object)
	case *claim:
		if metav1.HasAnnotation(object.ObjectMeta, bindCompletedAnnotation) {
			return b.syncBound(object)
		}
		b.pending[ref] = struct{}{}
		return b.syncUnbound(object)
	}
	return nil
}

func (b *binder) syncUnbound(pvc *claim) error {
	if pvc.Spec.VolumeName != "" {
		pv := get[*volume](b.api, volumeKind.ref("", pvc.Spec.VolumeName))
		if pv != nil && (namesClaim(pv, pvc) || pv.Spec.ClaimRef == nil && suits(pv, pvc) && sameClass(pv, pvc)) {
			return b.bind(pv, pvc)
		}
		return nil
	}
	class := b.classOf(pvc)
	node := get[*corev1.Node](b.api, nodeKind.ref("", pvc.Annotations[selectedNodeAnnotation]))
	if waitsForConsumer(class) && node == nil && b.reservedVolume(pvc) == nil {
		return nil
	}
	if pv := b.matchVolume(pvc, node); pv != nil {
		return b.bind(pv, pvc)
	}
	var err error
	switch name := claimClass(pvc); {
	case pvc.Spec.StorageClassName == nil && name == "" && b.defaultClass() != nil:
		_, err = edit(b.component, claimKind, "", pvc, func(pvc *claim) { pvc.Spec.StorageClassName = ptr.To(b.defaultClass().Name) })
	case class == nil && name != "":
		b.host.Note(fmt.Sprintf("a claim stays pending until the StorageClass %q exists", name))
	case provisions(class) && pvc.Annotations[provisionerAnnotation] == "":
		_, err = edit(b.component, claimKind, "", pvc, func(pvc *claim) {
			metav1.SetMetaDataAnnotation(&pvc.ObjectMeta, provisionerAnnotation, class.Provisioner)
			metav1.SetMetaDataAnnotation(&pvc.ObjectMeta, betaProvisionerAnnotation, class.Provisioner)
		})
	}
	return err
}

func (b *binder) syncBound(pvc *claim) error {
	pv := get[*volume](b.api, volumeKind.ref("", pvc.Spec.VolumeName))
	if pv != nil && (pv.Spec.ClaimRef == nil || namesClaim(pv, pvc)) {
		return b.bind(pv, pvc)
	}
	if pvc.Status.Phase == corev1.ClaimLost {
		return nil
	}
	_, err := edit(b.component, claimKind, "status", pvc, func(pvc *claim) {
		pvc.Status.Phase, pvc.Status.AccessModes, pvc.Status.Capacity = corev1.ClaimLost, nil, nil
	})
	return err
}

// bind makes whichever of the four writes of a binding are still missing.
func (b *binder) bind(pv *volume, pvc *claim) (err error) {
	if pv.Spec.ClaimRef == nil || pv.Spec.ClaimRef.UID != pvc.UID {
		pv, err = edit(b.component, volumeKind, "", pv, func(pv *volume) {
			if pv.Spec.ClaimRef == nil {
				metav1.SetMetaDataAnnotation(&pv.ObjectMeta, boundByControllerAnnotation, "yes")
			}
			pv.Spec.ClaimRef = claimReference(pvc)
		})
	}
	if err == nil {
		err = b.setPhase(pv, corev1.VolumeBound)
	}
	if err == nil && !metav1.HasAnnotation(pvc.ObjectMeta, bindCompletedAnnotation) {
		pvc, err = edit(b.component, claimKind, "", pvc, func(pvc *claim) {
			if pvc.Spec.VolumeName == "" {
				metav1.SetMetaDataAnnotation(&pvc.ObjectMeta, boundByControllerAnnotation, "yes")
			}
			metav1.SetMetaDataAnnotation(&pvc.ObjectMeta, bindCompletedAnnotation, "yes")
			pvc.Spec.VolumeName = pv.Name
		})
	}
	if err == nil && pvc.Status.Phase != corev1.ClaimBound {
		_, err = edit(b.component, claimKind, "status", pvc, func(pvc *claim) {
			pvc.Status.Phase, pvc.Status.AccessModes, pvc.Status.Capacity = corev1.ClaimBound, slices.Clone(pv.Spec.AccessModes), pv.Spec.Capacity.DeepCopy()
		})
	}
	return err
}

func claimReference(pvc *claim) *corev1.ObjectReference {
	return &corev1.ObjectReference{
		APIVersion: "v1", Kind: "PersistentVolumeClaim",
		Namespace: pvc.Namespace, Name: pvc.Name, UID: pvc.UID, ResourceVersion: pvc.ResourceVersion,
	}
}

func (b *binder) syncVolume(pv *volume) error {
	if pv.Spec.ClaimRef == nil || pv.Spec.ClaimRef.UID == "" {
		return b.setPhase(pv, corev1.VolumeAvailable)
	}
	if pvc := b.api.Get(reservedFor(pv)); pvc != nil && pvc.GetUID() == pv.Spec.ClaimRef.UID {
		return nil
	}
	if pv.Spec.PersistentVolumeReclaimPolicy == corev1.PersistentVolumeReclaimRecycle {
		b.host.Unmodelled("the Recycle reclaim policy")
	}
	return b.setPhase(pv, corev1.VolumeReleased)
}

func (b *binder) setPhase(pv *volume, phase corev1.PersistentVolumePhase) error {
	if pv.Status.Phase == phase {
		return nil
	}
	_, err := edit(b.component, volumeKind, "status", pv, func(pv *volume) { pv.Status.Phase = phase })
	return err
}
