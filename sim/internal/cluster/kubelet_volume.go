package cluster

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/squall/squall/sim/trace"
)

// mountable reports whether everything behind the pod's volumes is there, and free.
func (k *kubelet) mountable(r *podRun) bool {
	for _, ref := range claimsOf(r.pod) {
		if pvc := get[*claim](k.api, ref); pvc == nil || pvc.Status.Phase != corev1.ClaimBound || k.heldByAnother(r, pvc) {
			k.await(r, []trace.Ref{ref})
			return false
		}
	}
	if problem := k.unmet(r, volumeNeeds(r.pod)); problem != "" {
		k.warn(r.pod, "FailedMount", "MountVolume.SetUp failed: "+problem)
		return false
	}
	return true
}

// heldByAnother reports whether another pod has the claim in a way that keeps this one out.
func (k *kubelet) heldByAnother(r *podRun, pvc *claim) bool {
	pv := get[*volume](k.api, volumeKind.ref("", pvc.Spec.VolumeName))
	// Only a disk is attached to a node. An NFS share or a host path takes any number, whatever its mode.
	oneNode := pv != nil && pv.Spec.CSI != nil && !slices.Contains(pv.Spec.AccessModes, corev1.ReadWriteMany) && !slices.Contains(pv.Spec.AccessModes, corev1.ReadOnlyMany)
	for _, ref := range k.indexes.claimUsers.sorted(claimKind.of(pvc)) {
		other := k.runs[ref]
		switch {
		case other == nil || other == r || !other.mounted():
		case oneNode && other.pod.Spec.NodeName != r.pod.Spec.NodeName:
			k.warn(r.pod, "FailedAttachVolume", fmt.Sprintf("Multi-Attach error for volume %q Volume is already used by pod(s) %s", pv.Name, ref.Name))
			return true
		case forOnePod(pvc):
			k.warn(r.pod, "FailedMount", fmt.Sprintf("MountVolume.SetUp failed for volume %q : volume uses the ReadWriteOncePod access mode and is already in use by another pod", pvc.Spec.VolumeName))
			return true
		}
	}
	return false
}

func (r *podRun) mounted() bool {
	return len(r.containers) > 0 && r.containers[0].step != notBegun && !podEnded(r.pod)
}

func forOnePod(pvc *claim) bool {
	return slices.Contains(pvc.Spec.AccessModes, corev1.ReadWriteOncePod)
}
