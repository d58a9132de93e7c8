package cluster

import (
	"cmp"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	"github.com/squall/squall/sim/trace"
)

// replicaSets keeps each ReplicaSet at its number of pods.
type replicaSets struct{ family[*corev1.Pod] }

func newReplicaSets(c component) observer {
	r := &replicaSets{}
	r.family = newFamily[*corev1.Pod](c, replicaSetKind, "ReplicaSet", podKind, r.sync)
	return r
}

func sizeOf(set *appsv1.ReplicaSet) int32 { return ptr.Deref(set.Spec.Replicas, 1) }

func (r *replicaSets) sync(ref trace.Ref) error {
	set := get[*appsv1.ReplicaSet](r.api, ref)
	if set == nil {
		return nil
	}
	pods, err := r.children(set, nil)
	if err != nil {
		return err
	}
	pods = filter(pods, podActive)
	reason, failure := r.resize(set, pods)
	if apierrors.HasStatusCause(failure, corev1.NamespaceTerminatingCause) {
		failure = nil
	}
	status := r.status(set, pods, reason, failure)
	if !same(&status, &set.Status) {
		_, err = edit(r.component, replicaSetKind, "status", set, func(set *appsv1.ReplicaSet) { set.Status = status })
	}
	return cmp.Or(err, failure)
}

func (r *replicaSets) resize(set *appsv1.ReplicaSet, pods []*corev1.Pod) (reason string, failure error) {
	if deleting(set) {
		return "", nil
	}
	missing := int(sizeOf(set)) - len(pods)
	for range missing {
		if _, err := r.createPod(set, podFrom(&set.Spec.Template, set, r.ownerKind)); err != nil {
			return "FailedCreate", err
		}
	}
	if missing < 0 {
		cheapestFirst(pods)
		for _, pod := range pods[:-missing] {
			if err := r.remove(podKind, pod, metav1.DeleteOptions{}); err != nil {
				return "FailedDelete", err
			}
		}
	}
	return "", nil
}

// status counts the pods as they were before this sync, as the real controller does.
func (r *replicaSets) status(set *appsv1.ReplicaSet, pods []*corev1.Pod, reason string, failure error) appsv1.ReplicaSetStatus {
	status := *set.Status.DeepCopy()
	template := labels.SelectorFromValidatedSet(set.Spec.Template.Labels)
	status.ObservedGeneration, status.Replicas, status.ReadyReplicas = set.Generation, int32(len(pods)), count(pods, podReady)
	status.FullyLabeledReplicas = count(pods, func(pod *corev1.Pod) bool { return template.Matches(labels.Set(pod.Labels)) })
	status.AvailableReplicas = count(pods, func(pod *corev1.Pod) bool { return r.available(set, pod, set.Spec.MinReadySeconds) })
	if failure == nil {
		status.Conditions = slices.DeleteFunc(status.Conditions, isReplicaFailure)
	} else if !slices.ContainsFunc(status.Conditions, isReplicaFailure) {
		status.Conditions = append(status.Conditions, appsv1.ReplicaSetCondition{
			Type: appsv1.ReplicaSetReplicaFailure, Status: corev1.ConditionTrue,
			Reason: reason, Message: failure.Error(), LastTransitionTime: r.timestamp(),
		})
	}
	return status
}

func isReplicaFailure(c appsv1.ReplicaSetCondition) bool {
	return c.Type == appsv1.ReplicaSetReplicaFailure
}
