package cluster

import (
	"fmt"
	"slices"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	"github.com/squall/squall/sim/internal/indexlist"
)

// jobCondition returns a condition of one of the types that is true.
func jobCondition(status *batchv1.JobStatus, wanted ...batchv1.JobConditionType) *batchv1.JobCondition {
	return find(status.Conditions, func(c *batchv1.JobCondition) bool {
		return c.Status == corev1.ConditionTrue && slices.Contains(wanted, c.Type)
	})
}

func jobEnd(job *batchv1.Job) *batchv1.JobCondition {
	return jobCondition(&job.Status, batchv1.JobComplete, batchv1.JobFailed)
}

// verdict is how the Job will end, once its pods have stopped.
func (r *jobRound) verdict() *batchv1.JobCondition {
	return jobCondition(r.status, batchv1.JobFailureTarget, batchv1.JobSuccessCriteriaMet)
}

func (r *jobRound) setCondition(t batchv1.JobConditionType, holds bool, reason, message string) {
	now := r.timestamp()
	condition := batchv1.JobCondition{Type: t, Status: conditionStatus(holds), Reason: reason, Message: message, LastProbeTime: now, LastTransitionTime: now}
	if old := find(r.status.Conditions, func(c *batchv1.JobCondition) bool { return c.Type == t }); old != nil {
		*old = condition
	} else {
		r.status.Conditions = append(r.status.Conditions, condition)
	}
}

func (r *jobRound) noteSuspension() {
	switch was := jobCondition(r.status, batchv1.JobSuspended) != nil; {
	case r.suspended() && !was:
		r.setCondition(batchv1.JobSuspended, true, "JobSuspended", "Job suspended")
	case !r.suspended() && was:
		r.setCondition(batchv1.JobSuspended, false, "JobResumed", "Job resumed")
		r.status.StartTime = ptr.To(r.timestamp())
	}
}

func (r *jobRound) succeeded() int32 {
	return r.status.Succeeded + int32(len(r.status.UncountedTerminatedPods.Succeeded))
}

// countEnds notes the pods that have newly ended. Their UIDs wait in
// uncountedTerminatedPods until they are released, so a failed write loses none.
func (r *jobRound) countEnds() {
	if r.status.UncountedTerminatedPods == nil {
		r.status.UncountedTerminatedPods = &batchv1.UncountedTerminatedPods{}
	}
	uncounted := r.status.UncountedTerminatedPods
	noted := sets.New(slices.Concat(uncounted.Succeeded, uncounted.Failed)...)
	r.completed = indexlist.Below(r.status.CompletedIndexes, int(ptr.Deref(r.job.Spec.Completions, 0)))
	r.failed = indexlist.Below(ptr.Deref(r.status.FailedIndexes, ""), int(ptr.Deref(r.job.Spec.Completions, 0)))
	for _, pod := range filter(r.pods, tracked) {
		if !podEnded(pod) && (!deleting(pod) || r.replacesOnlyFailed()) && !noted.Has(pod.UID) {
			continue
		}
		r.counted = append(r.counted, pod)
		switch {
		case noted.Has(pod.UID), r.indexed() && r.indexOf(pod) < 0:
		case pod.Status.Phase != corev1.PodSucceeded:
			r.countFailure(pod)
		case r.indexed():
			r.completed, r.streak = r.completed.Insert(r.indexOf(pod)), streak{}
		default:
			uncounted.Succeeded, r.streak = append(uncounted.Succeeded, pod.UID), streak{}
		}
	}
	if r.indexed() {
		r.status.Succeeded, r.status.CompletedIndexes = int32(len(r.completed)), indexlist.Format(r.completed)
	}
	if r.failed = r.failed.Difference(r.completed); r.limitsEachIndex() {
		r.status.FailedIndexes = ptr.To(indexlist.Format(r.failed))
	}
}

func (r *jobRound) countFailure(pod *corev1.Pod) {
	r.streak = streak{r.streak.failures + 1, r.host.Now()}
	action, message := failureAction(r.job.Spec.PodFailurePolicy, pod)
	if r.limitsEachIndex() {
		r.failIndexOnce(pod, action)
	}
	if action == batchv1.PodFailurePolicyActionIgnore {
		return
	}
	r.status.UncountedTerminatedPods.Failed = append(r.status.UncountedTerminatedPods.Failed, pod.UID)
	if action == batchv1.PodFailurePolicyActionFailJob && r.verdict() == nil {
		r.setCondition(batchv1.JobFailureTarget, true, batchv1.JobReasonPodFailurePolicy, message)
	}
}

func (r *jobRound) countUnfinishedAsFailed() {
	counted := sets.New(r.counted...)
	for _, pod := range r.pods {
		if tracked(pod) && !counted.Has(pod) {
			r.counted = append(r.counted, pod)
			r.status.UncountedTerminatedPods.Failed = append(r.status.UncountedTerminatedPods.Failed, pod.UID)
		}
	}
}

// failureAction applies the first rule that matches the failed pod.
func failureAction(policy *batchv1.PodFailurePolicy, pod *corev1.Pod) (batchv1.PodFailurePolicyAction, string) {
	for i, rule := range ptr.Deref(policy, batchv1.PodFailurePolicy{}).Rules {
		matching := fmt.Sprintf("matching %s rule at index %d", rule.Action, i)
		for _, c := range slices.Concat(pod.Status.ContainerStatuses, pod.Status.InitContainerStatuses) {
			if codes, end := rule.OnExitCodes, c.State.Terminated; codes != nil && end != nil && end.ExitCode != 0 &&
				ptr.Deref(codes.ContainerName, c.Name) == c.Name &&
				slices.Contains(codes.Values, end.ExitCode) == (codes.Operator == batchv1.PodFailurePolicyOnExitCodesOpIn) {
				return rule.Action, fmt.Sprintf("Container %s for pod %s/%s failed with exit code %d %s", c.Name, pod.Namespace, pod.Name, end.ExitCode, matching)
			}
		}
		for _, pattern := range rule.OnPodConditions {
			if c := podCondition(&pod.Status, pattern.Type); c != nil && c.Status == pattern.Status {
				return rule.Action, fmt.Sprintf("Pod %s/%s has condition %s %s", pod.Namespace, pod.Name, c.Type, matching)
			}
		}
	}
	return batchv1.PodFailurePolicyActionCount, ""
}

func (r *jobRound) checkLimits() {
	limit := ptr.Deref(r.job.Spec.BackoffLimit, 6)
	if r.status.Failed+int32(len(r.status.UncountedTerminatedPods.Failed)) > limit || r.restarts() >= max(limit, 1) {
		r.setCondition(batchv1.JobFailureTarget, true, batchv1.JobReasonBackoffLimitExceeded, "Job has reached the specified backoff limit")
		return
	}
	if r.job.Spec.ActiveDeadlineSeconds == nil || r.suspended() {
		return
	}
	if due := r.status.StartTime.Add(seconds(*r.job.Spec.ActiveDeadlineSeconds)); r.reached(due) {
		r.setCondition(batchv1.JobFailureTarget, true, batchv1.JobReasonDeadlineExceeded, "Job was active longer than specified deadline")
	} else {
		r.queue.at(jobKind.of(r.job), due)
	}
}

// restarts counts the failures that kubelets have retried in place.
func (r *jobRound) restarts() (n int32) {
	for _, pod := range r.pods {
		if pod.Spec.RestartPolicy == corev1.RestartPolicyOnFailure && !podEnded(pod) {
			for _, c := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
				n += c.RestartCount
			}
		}
	}
	return n
}

// report stores the ends, releases their pods, then counts them.
func (r *jobRound) report() error {
	r.status.Active, r.status.Ready, r.status.Terminating = int32(len(r.active)), ptr.To(count(r.active, podReady)), ptr.To(int32(len(r.terminating)))
	if err := r.store(); err != nil {
		return err
	}
	r.streaks[r.job.UID] = r.streak
	if err := r.release(r.counted...); err != nil {
		return err
	}
	r.status.Succeeded = r.succeeded()
	r.status.Failed += int32(len(r.status.UncountedTerminatedPods.Failed))
	r.status.UncountedTerminatedPods = &batchv1.UncountedTerminatedPods{}
	switch verdict := r.verdict(); {
	case verdict == nil || len(r.active)+len(r.terminating) > 0:
	case verdict.Type == batchv1.JobFailureTarget:
		r.setCondition(batchv1.JobFailed, true, verdict.Reason, verdict.Message)
		r.warn(r.job, verdict.Reason, verdict.Message)
	default:
		r.status.CompletionTime = ptr.To(r.timestamp())
		r.setCondition(batchv1.JobComplete, true, verdict.Reason, verdict.Message)
	}
	return r.store()
}

func (r *jobRound) store() (err error) {
	if !same(r.status, &r.job.Status) {
		r.job, err = edit(r.component, jobKind, "status", r.job, func(job *batchv1.Job) { job.Status = *r.status.DeepCopy() })
	}
	return err
}
