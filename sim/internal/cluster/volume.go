package cluster

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
)

// The annotations by which the scheduler, the binder and provisioners talk to each other.
const (
	bindCompletedAnnotation     = "pv.kubernetes.io/bind-completed"
	boundByControllerAnnotation = "pv.kubernetes.io/bound-by-controller"
	provisionedByAnnotation     = "pv.kubernetes.io/provisioned-by"
	selectedNodeAnnotation      = "volume.kubernetes.io/selected-node"
	provisionerAnnotation       = "volume.kubernetes.io/storage-provisioner"
	betaProvisionerAnnotation   = "volume.beta.kubernetes.io/storage-provisioner"
)

// noProvisioner marks a class whose volumes are made by hand.
const noProvisioner = "kubernetes.io/no-provisioner"

type (
	claim  = corev1.PersistentVolumeClaim
	volume = corev1.PersistentVolume
)

// className prefers the old annotation to the field, as Kubernetes does.
func className(annotations map[string]string, field string) string {
	if name, ok := annotations[corev1.BetaStorageClassAnnotation]; ok {
		return name
	}
	return field
}

func claimClass(pvc *claim) string {
	return className(pvc.Annotations, ptr.Deref(pvc.Spec.StorageClassName, ""))
}

func sameClass(pv *volume, pvc *claim) bool {
	return className(pv.Annotations, pv.Spec.StorageClassName) == claimClass(pvc)
}

// namesClaim reports whether the volume is bound to the claim, or kept for one of its name.
func namesClaim(pv *volume, pvc *claim) bool {
	return reservedFor(pv) == claimKind.of(pvc) && (pv.Spec.ClaimRef.UID == "" || pv.Spec.ClaimRef.UID == pvc.UID)
}

func suits(pv *volume, pvc *claim) bool {
	lacks := func(mode corev1.PersistentVolumeAccessMode) bool { return !slices.Contains(pv.Spec.AccessModes, mode) }
	return !deleting(pv) && pv.Spec.Capacity.Storage().Cmp(*pvc.Spec.Resources.Requests.Storage()) >= 0 &&
		!slices.ContainsFunc(pvc.Spec.AccessModes, lacks) &&
		ptr.Deref(pv.Spec.VolumeMode, corev1.PersistentVolumeFilesystem) == ptr.Deref(pvc.Spec.VolumeMode, corev1.PersistentVolumeFilesystem)
}

func ephemeralClaimName(pod *corev1.Pod, v *corev1.Volume) string { return pod.Name + "-" + v.Name }
