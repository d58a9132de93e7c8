package cluster

import (
	"fmt"
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	"github.com/squall/squall/sim/trace"
)

func (r *roster) claimRef(template *claim, ordinal int) trace.Ref {
	return claimKind.ref(r.set.Namespace, template.Name+"-"+r.podName(ordinal))
}

// withClaims puts the pod's claims in front of its volumes, in place of any of the same name.
func (r *roster) withClaims(ordinal int, volumes []corev1.Volume) []corev1.Volume {
	var claimed []corev1.Volume
	for _, template := range r.set.Spec.VolumeClaimTemplates {
		claimed = append(claimed, corev1.Volume{Name: template.Name, VolumeSource: corev1.VolumeSource{
			PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: r.claimRef(&template, ordinal).Name},
		}})
		volumes = slices.DeleteFunc(volumes, func(v corev1.Volume) bool { return v.Name == template.Name })
	}
	return append(claimed, volumes...)
}

func (r *roster) createClaims(ordinal int) error {
	for _, template := range r.set.Spec.VolumeClaimTemplates {
		ref := r.claimRef(&template, ordinal)
		if existing := r.api.Get(ref); existing != nil {
			// A claim that is on its way out must go before its pod can come back.
			if r.pods[ordinal] == nil && (deleting(existing) || slices.ContainsFunc(existing.GetOwnerReferences(), r.isPod(ordinal))) {
				return fmt.Errorf("the claim %s is being deleted", ref.Name)
			}
			continue
		}
		pvc := template.DeepCopy()
		pvc.Namespace, pvc.Name, pvc.Labels = ref.Namespace, ref.Name, labels.Merge(pvc.Labels, r.set.Spec.Selector.MatchLabels)
		pvc.OwnerReferences = r.claimOwners(pvc, ordinal)
		if _, err := r.create(claimKind, pvc); err != nil {
			return err
		}
	}
	return nil
}

func (r *roster) isPod(ordinal int) func(metav1.OwnerReference) bool {
	return func(o metav1.OwnerReference) bool { return o.Kind == "Pod" && o.Name == r.podName(ordinal) }
}

// claimOwners expresses the retention policy as an owner, which leaves the deleting to the garbage collector.
func (r *roster) claimOwners(pvc *claim, ordinal int) []metav1.OwnerReference {
	owners := filter(pvc.OwnerReferences, func(o metav1.OwnerReference) bool { return o.UID != r.set.UID && !r.isPod(ordinal)(o) })
	const deletes = appsv1.DeletePersistentVolumeClaimRetentionPolicyType
	switch policy := r.set.Spec.PersistentVolumeClaimRetentionPolicy; {
	case policy == nil, slices.ContainsFunc(owners, func(o metav1.OwnerReference) bool { return ptr.Deref(o.Controller, false) }):
	case policy.WhenScaled == deletes && !r.wanted(ordinal):
		return append(owners, *metav1.NewControllerRef(r.pods[ordinal], corev1.SchemeGroupVersion.WithKind("Pod")))
	case policy.WhenDeleted == deletes:
		return append(owners, r.reference(r.set)...)
	}
	return owners
}

func (r *roster) applyRetention() error {
	for _, template := range r.set.Spec.VolumeClaimTemplates {
		for _, ordinal := range slices.Sorted(maps.Keys(r.pods)) {
			pvc := get[*claim](r.api, r.claimRef(&template, ordinal))
			if pvc == nil {
				continue
			}
			owners := r.claimOwners(pvc, ordinal)
			if slices.Equal(ownerUIDs(pvc), ownerUIDs(&claim{ObjectMeta: metav1.ObjectMeta{OwnerReferences: owners}})) {
				continue
			}
			if _, err := edit(r.component, claimKind, "", pvc, func(pvc *claim) { pvc.OwnerReferences = r.claimOwners(pvc, ordinal) }); err != nil {
				return err
			}
		}
	}
	return nil
}
