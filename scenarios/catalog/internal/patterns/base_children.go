package patterns

import (
	"context"
	"errors"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// ownerLabel has the name of the Cluster, Task or Website that an object was made for.
const ownerLabel = "patterns.squall.test/owner"

func labelsFor(owner client.Object) map[string]string {
	return map[string]string{ownerLabel: owner.GetName()}
}

func labelledFor(owner client.Object) []client.ListOption {
	return []client.ListOption{client.InNamespace(owner.GetNamespace()), client.MatchingLabels(labelsFor(owner))}
}

func ownerKey(child metav1.Object) (types.NamespacedName, bool) {
	name, ok := child.GetLabels()[ownerLabel]
	return types.NamespacedName{Namespace: child.GetNamespace(), Name: name}, ok
}

var enqueueOwner = handler.EnqueueRequestsFromMapFunc(func(_ context.Context, child client.Object) []reconcile.Request {
	if key, ok := ownerKey(child); ok {
		return []reconcile.Request{{NamespacedName: key}}
	}
	return nil
})

func childMeta(owner client.Object, suffix string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: owner.GetNamespace(), Name: owner.GetName() + suffix, Labels: labelsFor(owner)}
}

func controlledBy(owner client.Object, kind string) []metav1.OwnerReference {
	return []metav1.OwnerReference{*metav1.NewControllerRef(owner, groupVersion.WithKind(kind))}
}

func memberTemplate(c *Cluster) corev1.PodTemplateSpec {
	return corev1.PodTemplateSpec{
		ObjectMeta: metav1.ObjectMeta{Labels: labelsFor(c)},
		Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "member", Image: "member"}}},
	}
}

// deleteExactly spares a namesake that has taken the object's place.
func deleteExactly(ctx context.Context, c client.Client, o client.Object) error {
	uid := o.GetUID()
	return client.IgnoreNotFound(c.Delete(ctx, o, client.Preconditions{UID: &uid}))
}

// deleteUnwanted deletes a child that its owner no longer asks for. A deletion cannot be
// taken back, so it first makes sure that the owner is not out of date.
func deleteUnwanted(ctx context.Context, c client.Client, live client.Reader, owner, child client.Object) error {
	current := owner.DeepCopyObject().(client.Object)
	if err := live.Get(ctx, client.ObjectKeyFromObject(owner), current); err != nil {
		return client.IgnoreNotFound(err)
	}
	if current.GetUID() != owner.GetUID() || current.GetGeneration() != owner.GetGeneration() {
		return errors.New("the cached owner is out of date")
	}
	return deleteExactly(ctx, c, child)
}

func syncDeployment(ctx context.Context, r *clusterReconciler, c *Cluster) (reconcile.Result, error) {
	deployment := &appsv1.Deployment{ObjectMeta: childMeta(c, "")}
	return reconcile.Result{}, r.ensure(ctx, c, deployment, func() {
		deployment.Spec.Replicas = &c.Spec.Replicas
		if deployment.UID == "" {
			deployment.Spec.Selector, deployment.Spec.Template = &metav1.LabelSelector{MatchLabels: labelsFor(c)}, memberTemplate(c)
		}
	})
}

func syncStatefulSet(ctx context.Context, r *clusterReconciler, c *Cluster) (reconcile.Result, error) {
	set := &appsv1.StatefulSet{ObjectMeta: childMeta(c, "")}
	return reconcile.Result{}, r.ensure(ctx, c, set, func() {
		set.Spec.Replicas = &c.Spec.Replicas
		if set.UID != "" {
			return // The rest cannot be changed.
		}
		set.Spec.Selector, set.Spec.Template = &metav1.LabelSelector{MatchLabels: labelsFor(c)}, memberTemplate(c)
		set.Spec.PodManagementPolicy = appsv1.ParallelPodManagement
		set.Spec.VolumeClaimTemplates = []corev1.PersistentVolumeClaim{{
			ObjectMeta: metav1.ObjectMeta{Name: "data"},
			Spec: corev1.PersistentVolumeClaimSpec{
				AccessModes: []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce},
				Resources:   corev1.VolumeResourceRequirements{Requests: corev1.ResourceList{corev1.ResourceStorage: c.Spec.Storage}},
			},
		}}
	})
}
