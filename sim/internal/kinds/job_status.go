package kinds

import (
	"fmt"
	"slices"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/squall/squall/sim/internal/indexlist"
)

func jobIs(job *batchv1.Job, kind batchv1.JobConditionType) bool {
	return slices.ContainsFunc(job.Status.Conditions, func(c batchv1.JobCondition) bool { return c.Type == kind && c.Status == corev1.ConditionTrue })
}

// validateJobStatus holds other controllers, such as one named in managedBy, to
// the steps that the Job controller takes.
func validateJobStatus(c *checker, job, old *batchv1.Job) {
	status, was := &job.Status, &old.Status
	c.counts(count{"active", status.Active}, count{"succeeded", status.Succeeded}, count{"failed", status.Failed},
		count{"ready", valueOf(status.Ready)}, count{"terminating", valueOf(status.Terminating)})
	c.uncountedPods(valueOf(status.UncountedTerminatedPods))
	c.jobTimes(job, old)
	c.jobConditions(job, old)
	if jobIs(job, batchv1.JobComplete) || jobIs(job, batchv1.JobFailed) {
		c.finishedJob(job)
	}
	if status.CompletedIndexes != was.CompletedIndexes || !same(status.FailedIndexes, was.FailedIndexes) {
		c.jobIndexes(job, status.CompletedIndexes != was.CompletedIndexes, !same(status.FailedIndexes, was.FailedIndexes))
	}
	if status.Ready != nil && *status.Ready > status.Active {
		c.invalid(statusPath.Child("ready"), valueOf(status.Ready), "cannot set more ready pods than active")
	}
	if status.Failed < was.Failed {
		c.invalid(statusPath.Child("failed"), status.Failed, "cannot decrease the failed counter")
	}
	// An elastic Job loses successes when it shrinks.
	if elastic := isIndexed(&job.Spec) && same(job.Spec.Completions, job.Spec.Parallelism); status.Succeeded < was.Succeeded && !elastic {
		c.invalid(statusPath.Child("succeeded"), status.Succeeded, "cannot decrease the succeeded counter")
	}
}

func (c *checker) uncountedPods(pods batchv1.UncountedTerminatedPods) {
	seen := sets.New[types.UID]()
	check := func(name string, uids []types.UID) {
		for i, uid := range uids {
			if uid == "" {
				c.invalid(statusPath.Child("uncountedTerminatedPods", name).Index(i), uid, "must not be empty")
			} else if seen.Has(uid) {
				c.duplicate(statusPath.Child("uncountedTerminatedPods", name).Index(i), uid)
			}
			seen.Insert(uid)
		}
	}
	check("succeeded", pods.Succeeded)
	check("failed", pods.Failed)
}

func (c *checker) jobConditions(job, old *batchv1.Job) {
	cannot := func(happened bool, what string) {
		if happened {
			c.invalid(statusPath.Child("conditions"), field.OmitValueType{}, "cannot "+what)
		}
	}
	complete, failed := jobIs(job, batchv1.JobComplete), jobIs(job, batchv1.JobFailed)
	succeeding, failing := jobIs(job, batchv1.JobSuccessCriteriaMet), jobIs(job, batchv1.JobFailureTarget)
	cannot(complete && failed, "set Complete=True and Failed=true conditions")
	cannot(complete && failing, "set Complete=True and FailureTarget=true conditions")
	cannot(failed && !failing, "set Failed=True condition without the FailureTarget=true condition")
	cannot(complete && !succeeding, "set Complete=True condition without the SuccessCriteriaMet=true condition")
	cannot(succeeding && failed, "set SuccessCriteriaMet=True and Failed=true conditions")
	cannot(succeeding && failing, "set SuccessCriteriaMet=True and FailureTarget=true conditions")
	for _, kind := range []batchv1.JobConditionType{batchv1.JobFailed, batchv1.JobComplete, batchv1.JobFailureTarget} {
		cannot(jobIs(old, kind) && !jobIs(job, kind), "disable the terminal "+string(kind)+"=True condition")
	}
	cannot(jobIs(old, batchv1.JobSuccessCriteriaMet) && !succeeding, "disable the SuccessCriteriaMet=True condition")
}

func (c *checker) jobTimes(job, old *batchv1.Job) {
	start, end, at := job.Status.StartTime, job.Status.CompletionTime, statusPath.Child("completionTime")
	switch complete := jobIs(job, batchv1.JobComplete); {
	case end != nil && !complete:
		c.invalid(at, end, "cannot set completionTime when there is no Complete=True condition")
	case end == nil && complete:
		c.required(at, "completionTime is required for Complete jobs")
	}
	if end.Before(start) {
		c.invalid(at, end, "must be equal to or after `startTime`")
	}
	if end != nil && old.Status.CompletionTime != nil {
		c.immutable(at, end, old.Status.CompletionTime)
	}
	resuming := jobIs(old, batchv1.JobSuspended) && !jobIs(job, batchv1.JobSuspended)
	if was := old.Status.StartTime; was != nil && !was.Equal(start) && !valueOf(job.Spec.Suspend) && !resuming {
		c.required(statusPath.Child("startTime"), "startTime cannot be removed for unsuspended job")
	}
}

func (c *checker) finishedJob(job *batchv1.Job) {
	status := &job.Status
	if status.Active > 0 {
		c.invalid(statusPath.Child("active"), status.Active, "active>0 is invalid for finished job")
	}
	if neverRan := valueOf(job.Spec.Suspend) && same(job.Spec.Completions, new(int32(0))); status.StartTime == nil && !neverRan {
		c.required(statusPath.Child("startTime"), "startTime is required for finished job")
	}
	if pods := valueOf(status.UncountedTerminatedPods); len(pods.Succeeded)+len(pods.Failed) > 0 {
		c.invalid(statusPath.Child("uncountedTerminatedPods"), pods, "must be empty for finished job")
	}
	if valueOf(status.Terminating) > 0 {
		c.invalid(statusPath.Child("terminating"), *status.Terminating, "terminating>0 is invalid for finished job")
	}
}

// jobIndexes checks only the lists that changed, since a Job may have shrunk under the other.
func (c *checker) jobIndexes(job *batchv1.Job, completedChanged, failedChanged bool) {
	completed, failed, completions := job.Status.CompletedIndexes, job.Status.FailedIndexes, job.Spec.Completions
	if completedChanged && completions != nil {
		c.indexList(statusPath, "completedIndexes", completed, *completions)
	}
	if completedChanged && completed != "" && !isIndexed(&job.Spec) {
		c.invalid(statusPath.Child("completedIndexes"), completed, "cannot set non-empty completedIndexes when non-indexed completion mode")
	}
	switch {
	case failed == nil:
		return
	case job.Spec.BackoffLimitPerIndex == nil:
		c.invalid(statusPath.Child("failedIndexes"), *failed, "cannot set non-null failedIndexes when backoffLimitPerIndex is null")
	case failedChanged:
		c.indexList(statusPath, "failedIndexes", *failed, valueOf(completions))
	}
	limit := int(valueOf(completions))
	if both := indexlist.Below(completed, limit).Intersection(indexlist.Below(*failed, limit)); both.Len() > 0 {
		c.invalid(statusPath.Child("failedIndexes"), *failed, fmt.Sprint("failedIndexes and completedIndexes overlap at index: ", sets.List(both)[0]))
	}
}
