package cluster

import (
	"fmt"
	"math"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
)

// Reasons of the Progressing condition that the controller reads back.
const (
	rolledOutReason = "NewReplicaSetAvailable"
	timedOutReason  = "ProgressDeadlineExceeded"
	pausedReason    = "DeploymentPaused"
)

func (r *rollout) condition(t appsv1.DeploymentConditionType) *appsv1.DeploymentCondition {
	return find(r.Status.Conditions, func(c *appsv1.DeploymentCondition) bool { return c.Type == t })
}

func (r *rollout) progress() *appsv1.DeploymentCondition {
	return r.condition(appsv1.DeploymentProgressing)
}

func (r *rollout) progressReason() string {
	return ptr.Deref(r.progress(), appsv1.DeploymentCondition{}).Reason
}

func (r *rollout) dropCondition(t appsv1.DeploymentConditionType) {
	r.Status.Conditions = slices.DeleteFunc(r.Status.Conditions, func(c appsv1.DeploymentCondition) bool { return c.Type == t })
}

// setCondition moves a changed condition to the end, as the real controller does.
func (r *rollout) setCondition(t appsv1.DeploymentConditionType, status corev1.ConditionStatus, reason, message string) {
	now := r.timestamp()
	condition := appsv1.DeploymentCondition{Type: t, Status: status, Reason: reason, Message: message, LastUpdateTime: now, LastTransitionTime: now}
	if old := r.condition(t); old != nil && old.Status == status {
		if old.Reason == reason {
			return
		}
		condition.LastTransitionTime = old.LastTransitionTime
	}
	r.dropCondition(t)
	r.Status.Conditions = append(r.Status.Conditions, condition)
}

func (r *rollout) hasDeadline() bool {
	return ptr.Deref(r.Spec.ProgressDeadlineSeconds, math.MaxInt32) != math.MaxInt32
}

func (r *rollout) setProgress(status corev1.ConditionStatus, reason, message string) {
	if r.hasDeadline() {
		r.setCondition(appsv1.DeploymentProgressing, status, reason, message)
	}
}

func (r *rollout) notePause() {
	switch reason := r.progressReason(); {
	case r.Spec.Paused && reason != timedOutReason:
		r.setProgress(corev1.ConditionUnknown, pausedReason, "Deployment is paused")
	case !r.Spec.Paused && reason == pausedReason:
		r.setProgress(corev1.ConditionUnknown, "DeploymentResumed", "Deployment is resumed")
	}
}

func (r *rollout) countReplicas() {
	all, status := r.all(), &r.Status
	status.ObservedGeneration, status.UpdatedReplicas = r.Generation, 0
	if r.current != nil {
		status.UpdatedReplicas = podsIn(r.current)
	}
	status.Replicas, status.AvailableReplicas = total(all, podsIn), total(all, availableIn)
	status.ReadyReplicas = total(all, func(set *appsv1.ReplicaSet) int32 { return set.Status.ReadyReplicas })
	status.UnavailableReplicas = max(total(all, sizeOf)-status.AvailableReplicas, 0)
	if status.AvailableReplicas >= r.floor() {
		r.setCondition(appsv1.DeploymentAvailable, corev1.ConditionTrue, "MinimumReplicasAvailable", "Deployment has minimum availability.")
	} else {
		r.setCondition(appsv1.DeploymentAvailable, corev1.ConditionFalse, "MinimumReplicasUnavailable", "Deployment does not have minimum availability.")
	}
}

func (r *rollout) complete() bool {
	return r.Status.UpdatedReplicas == r.size() && r.Status.Replicas == r.size() && r.Status.AvailableReplicas == r.size()
}

func (r *rollout) reportProgress() {
	before := r.Status
	r.countReplicas()
	// A finished rollout stays finished, whatever happens to its pods later.
	if finished := r.progressReason() == rolledOutReason && r.Status.Replicas == r.Status.UpdatedReplicas; !r.hasDeadline() {
		r.dropCondition(appsv1.DeploymentProgressing)
	} else if !finished {
		r.judgeProgress(before)
	}
	for _, set := range slices.Backward(r.all()) {
		if i := slices.IndexFunc(set.Status.Conditions, isReplicaFailure); i >= 0 {
			c := set.Status.Conditions[i]
			r.setCondition(appsv1.DeploymentReplicaFailure, c.Status, c.Reason, c.Message)
			return
		}
	}
	r.dropCondition(appsv1.DeploymentReplicaFailure)
}

func (r *rollout) judgeProgress(before appsv1.DeploymentStatus) {
	subject := fmt.Sprintf("Deployment %q", r.Name)
	if r.current != nil {
		subject = fmt.Sprintf("ReplicaSet %q", r.current.Name)
	}
	if r.complete() {
		r.setProgress(corev1.ConditionTrue, rolledOutReason, subject+" has successfully progressed.")
		return
	}
	if now := r.Status; now.UpdatedReplicas > before.UpdatedReplicas || now.Replicas-now.UpdatedReplicas < before.Replicas-before.UpdatedReplicas ||
		now.ReadyReplicas > before.ReadyReplicas || now.AvailableReplicas > before.AvailableReplicas {
		if old := r.progress(); old != nil {
			old.Reason = "" // so that the update time moves
		}
		r.setProgress(corev1.ConditionTrue, "ReplicaSetUpdated", subject+" is progressing.")
	}
	if reason := r.progressReason(); reason == "" || reason == rolledOutReason || reason == timedOutReason {
		return
	}
	if due := r.progress().LastUpdateTime.Add(seconds(*r.Spec.ProgressDeadlineSeconds) + time.Second); r.reached(due) {
		r.setProgress(corev1.ConditionFalse, timedOutReason, subject+" has timed out progressing.")
	} else {
		r.queue.at(deploymentKind.of(r), due)
	}
}
