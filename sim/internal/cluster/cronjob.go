package cluster

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/robfig/cron/v3"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/squall/squall/sim/trace"
)

var cronJobGVK = batchv1.SchemeGroupVersion.WithKind("CronJob")

// cronJobs starts each CronJob's Jobs on schedule, and clears the old ones away.
type cronJobs struct {
	component
	queue *queue[trace.Ref]
	// alarms has each CronJob's next start. They are not the queue's, so as not to keep the world from settling.
	alarms map[trace.Ref]timer
}

func newCronJobs(c component) observer {
	j := &cronJobs{component: c, alarms: map[trace.Ref]timer{}}
	j.queue = newQueue(c, j.sync)
	return j
}

func (j *cronJobs) observe(change *trace.Change) {
	switch kindOf(change.Ref) {
	case cronJobKind:
		j.queue.add(change.Ref)
	case jobKind:
		if owner := controllerOf(change.Object, cronJobGVK); owner != nil {
			j.queue.add(cronJobKind.ref(change.Namespace, owner.Name))
		}
	}
}

func (j *cronJobs) sync(ref trace.Ref) error {
	stored := get[*batchv1.CronJob](j.api, ref)
	if stored == nil {
		j.setAlarm(ref, time.Time{})
		return nil
	}
	owner := stored.DeepCopy()
	jobs := filter(getAll[*batchv1.Job](j.api, j.indexes.dependents.sorted(owner.UID)), func(job *batchv1.Job) bool { return metav1.IsControlledBy(job, owner) })
	j.review(owner, jobs)
	failure := cmp.Or(j.trim(jobs, batchv1.JobComplete, owner.Spec.SuccessfulJobsHistoryLimit), j.trim(jobs, batchv1.JobFailed, owner.Spec.FailedJobsHistoryLimit))
	if deleting(owner) || ptr.Deref(owner.Spec.Suspend, false) {
		j.setAlarm(ref, time.Time{})
	} else {
		failure = cmp.Or(j.startIfDue(owner), failure)
	}
	if same(&owner.Status, &stored.Status) {
		return failure
	}
	_, err := j.api.Update(j.actor, ref, "status", owner)
	return cmp.Or(err, failure)
}

// review takes the Jobs that have ended or gone off the active list.
func (j *cronJobs) review(owner *batchv1.CronJob, jobs []*batchv1.Job) {
	status := &owner.Status
	status.Active = filter(status.Active, func(active corev1.ObjectReference) bool {
		return slices.ContainsFunc(jobs, func(job *batchv1.Job) bool { return job.UID == active.UID && jobEnd(job) == nil })
	})
	for _, job := range jobs {
		if end := job.Status.CompletionTime; end != nil && (status.LastSuccessfulTime == nil || status.LastSuccessfulTime.Before(end)) {
			status.LastSuccessfulTime = end.DeepCopy()
		}
	}
}

func (j *cronJobs) trim(jobs []*batchv1.Job, end batchv1.JobConditionType, limit *int32) error {
	ended := filter(jobs, func(job *batchv1.Job) bool { return jobCondition(&job.Status, end) != nil && !deleting(job) })
	slices.SortFunc(ended, oldestFirst)
	for _, job := range ended[:max(len(ended)-int(ptr.Deref(limit, 0)), 0)] {
		if err := j.removeJob(job); err != nil {
			return err
		}
	}
	return nil
}

func (j *cronJobs) removeJob(job metav1.Object) error {
	return j.remove(jobKind, job, metav1.DeleteOptions{PropagationPolicy: ptr.To(metav1.DeletePropagationBackground)})
}

// startIfDue starts the latest of the runs that are owed. The others are missed.
func (j *cronJobs) startIfDue(owner *batchv1.CronJob) error {
	zone, err := time.LoadLocation(ptr.Deref(owner.Spec.TimeZone, ""))
	if err != nil {
		return err
	}
	schedule, err := cron.ParseStandard(owner.Spec.Schedule)
	if err != nil {
		return err
	}
	since := ptr.Deref(owner.Status.LastScheduleTime, owner.CreationTimestamp).Time
	if deadline := owner.Spec.StartingDeadlineSeconds; deadline != nil {
		since = slices.MaxFunc([]time.Time{since, j.host.Now().Add(-seconds(*deadline))}, time.Time.Compare)
	}
	var due time.Time
	next := schedule.Next(since.In(zone))
	for ; !next.IsZero() && j.reached(next); next = schedule.Next(next) {
		due = next
	}
	ref := cronJobKind.of(owner)
	// The end of one Job must not start the next while the alarm for it is held back.
	if alarm, waiting := j.alarms[ref]; waiting && alarm.due.After(since) && j.reached(alarm.due) {
		return nil
	}
	j.setAlarm(ref, next)
	if due.IsZero() || owner.Spec.ConcurrencyPolicy == batchv1.ForbidConcurrent && len(owner.Status.Active) > 0 {
		return nil
	}
	return j.start(owner, due)
}

func (j *cronJobs) start(owner *batchv1.CronJob, due time.Time) error {
	for owner.Spec.ConcurrencyPolicy == batchv1.ReplaceConcurrent && len(owner.Status.Active) > 0 {
		active := owner.Status.Active[0]
		if err := j.removeJob(&metav1.ObjectMeta{Namespace: active.Namespace, Name: active.Name, UID: active.UID}); err != nil {
			return err
		}
		owner.Status.Active = owner.Status.Active[1:]
	}
	template := owner.Spec.JobTemplate.DeepCopy()
	job := &batchv1.Job{Spec: template.Spec, ObjectMeta: metav1.ObjectMeta{
		Namespace: owner.Namespace, Name: fmt.Sprintf("%s-%d", owner.Name, due.Unix()/60), Labels: template.Labels, Annotations: template.Annotations,
		OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(owner, cronJobGVK)},
	}}
	metav1.SetMetaDataAnnotation(&job.ObjectMeta, batchv1.CronJobScheduledTimestampAnnotation, due.Format(time.RFC3339))
	ref := jobKind.of(job)
	if _, err := j.create(jobKind, job); err != nil && !apierrors.IsAlreadyExists(err) {
		j.warn(owner, "FailedCreate", "Error creating job: "+err.Error())
		return err
	}
	// It may be from an earlier try, whose status was not stored.
	if made := j.api.Get(ref); made != nil && metav1.IsControlledBy(made, owner) {
		owner.Status.Active, owner.Status.LastScheduleTime = append(owner.Status.Active, referenceTo(made)), ptr.To(metav1.NewTime(due.Local()))
	}
	return nil
}

// setAlarm clears the alarm if due is zero.
func (j *cronJobs) setAlarm(ref trace.Ref, due time.Time) {
	if old, ok := j.alarms[ref]; ok {
		if old.due.Equal(due) {
			return
		}
		old.cancel()
		delete(j.alarms, ref)
	}
	if !due.IsZero() {
		j.alarms[ref] = timer{due, j.host.Periodic(due.Sub(j.host.Now()), func() {
			delete(j.alarms, ref)
			j.guard.excuse()
			j.queue.add(ref)
		})}
	}
}
