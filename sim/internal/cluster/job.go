package cluster

import (
	"cmp"
	"slices"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/utils/ptr"

	"github.com/squall/squall/sim/trace"
)

const (
	firstJobBackOff = 10 * time.Second
	maxJobBackOff   = 10 * time.Minute
)

var jobGVK = batchv1.SchemeGroupVersion.WithKind("Job")

// jobs runs each Job's pods. A finalizer holds every pod until its end is counted.
type jobs struct {
	component
	// queue has Jobs, and pods that may need freeing from a Job that is gone.
	queue *queue[trace.Ref]
	// open has each Job's pods but for those that have ended and been counted.
	open    index[types.UID]
	streaks map[types.UID]streak
	// retries has, by index, the failures of Jobs that limit each index.
	retries map[types.UID]map[int]retry
}

// streak is a Job's failures since its last success.
type streak struct {
	failures int
	last     time.Time
}

func newJobs(c component) observer {
	j := &jobs{component: c, open: index[types.UID]{}, streaks: map[types.UID]streak{}, retries: map[types.UID]map[int]retry{}}
	j.queue = newQueue(c, j.sync)
	return j
}

func tracked(pod *corev1.Pod) bool {
	return slices.Contains(pod.Finalizers, batchv1.JobTrackingFinalizer)
}

func (j *jobs) observe(change *trace.Change) {
	if kindOf(change.Ref) == jobKind {
		j.queue.add(change.Ref)
		if change.Type == watch.Deleted {
			delete(j.streaks, change.Object.GetUID())
			delete(j.retries, change.Object.GetUID())
			j.queue.add(j.open.sorted(change.Object.GetUID())...)
		}
	}
	old, pod := states[*corev1.Pod](change)
	if old != nil {
		if owner := controllerOf(old, jobGVK); owner != nil {
			j.open.remove(owner.UID, change.Ref)
			j.queue.add(jobKind.ref(old.Namespace, owner.Name))
		}
	}
	if pod == nil {
		return
	}
	owner := controllerOf(pod, jobGVK)
	if owner != nil && (tracked(pod) || !podEnded(pod)) {
		j.open.add(owner.UID, change.Ref)
		j.queue.add(jobKind.ref(pod.Namespace, owner.Name))
	}
	if tracked(pod) && (owner == nil || deleting(pod)) {
		j.queue.add(change.Ref)
	}
}

func (j *jobs) sync(ref trace.Ref) error {
	switch object := j.api.Get(ref).(type) {
	case *batchv1.Job:
		return j.syncJob(object)
	case *corev1.Pod:
		if owner := controllerOf(object, jobGVK); owner != nil {
			if job := j.api.Get(jobKind.ref(ref.Namespace, owner.Name)); job != nil && job.GetUID() == owner.UID {
				return nil
			}
		}
		return j.release(object)
	}
	return nil
}

// release lets go of the pods, as they are stored now.
func (j *jobs) release(pods ...*corev1.Pod) error {
	for _, pod := range pods {
		if latest := j.api.Get(podKind.of(pod)); latest != nil && latest.GetUID() == pod.UID {
			if err := j.removeFinalizer(podKind, latest, batchv1.JobTrackingFinalizer); err != nil {
				return err
			}
		}
	}
	return nil
}

// jobRound is one sync of one Job.
type jobRound struct {
	*jobs
	job    *batchv1.Job
	status *batchv1.JobStatus
	pods   []*corev1.Pod
	active []*corev1.Pod
	// terminating are deleted pods that have not ended.
	terminating []*corev1.Pod
	// counted are the pods to release once the status has their ends.
	counted           []*corev1.Pod
	completed, failed sets.Set[int]
	streak            streak
}

func (j *jobs) syncJob(job *batchv1.Job) error {
	if ptr.Deref(job.Spec.ManagedBy, batchv1.JobControllerName) != batchv1.JobControllerName {
		return nil
	}
	pods := getAll[*corev1.Pod](j.api, j.open.sorted(job.UID))
	if jobEnd(job) != nil {
		return j.release(pods...)
	}
	r := &jobRound{jobs: j, job: job, status: job.Status.DeepCopy(), pods: pods, streak: j.streaks[job.UID]}
	r.active = filter(pods, podActive)
	r.terminating = filter(pods, func(pod *corev1.Pod) bool { return deleting(pod) && !podEnded(pod) })
	if r.status.StartTime == nil && !r.suspended() {
		r.status.StartTime = ptr.To(j.timestamp())
	}
	r.countEnds()
	failure := r.step()
	return cmp.Or(r.report(), failure)
}

func (r *jobRound) suspended() bool { return ptr.Deref(r.job.Spec.Suspend, false) }

func (r *jobRound) step() error {
	if r.verdict() == nil {
		r.noteSuspension()
		r.checkLimits()
	}
	if r.verdict() == nil && r.indexed() {
		r.checkIndexes()
	}
	if verdict := r.verdict(); verdict != nil {
		if verdict.Type == batchv1.JobFailureTarget {
			r.countUnfinishedAsFailed()
		} else {
			r.counted = filter(r.pods, tracked) // those that a success cuts short have not failed
		}
		return r.dismiss(slices.Clone(r.active))
	}
	if deleting(r.job) {
		r.counted = filter(r.pods, tracked)
		return nil
	}
	if err := r.resize(); err != nil {
		return err
	}
	if len(r.active) == 0 && r.succeeded() >= ptr.Deref(r.job.Spec.Completions, 1) {
		r.setCondition(batchv1.JobSuccessCriteriaMet, true, batchv1.JobReasonCompletionsReached, "Reached expected number of succeeded pods")
	}
	return nil
}

func (r *jobRound) wanted() int {
	parallelism := ptr.Deref(r.job.Spec.Parallelism, 1)
	switch {
	case r.suspended():
		return 0
	case r.job.Spec.Completions != nil:
		return int(max(min(parallelism, *r.job.Spec.Completions-r.succeeded()-int32(len(r.failed))), 0))
	case r.succeeded() > 0:
		return len(r.active) // a work queue is empty once any worker succeeds
	default:
		return int(parallelism)
	}
}

// replacesOnlyFailed reports whether a terminating pod keeps its place until it has ended.
func (r *jobRound) replacesOnlyFailed() bool {
	return ptr.Deref(r.job.Spec.PodReplacementPolicy, "") == batchv1.Failed || r.job.Spec.PodFailurePolicy != nil
}

func (r *jobRound) resize() error {
	if excess := r.excess(); len(excess) > 0 {
		// Releasing them first keeps them from counting as failures.
		if err := r.release(excess...); err != nil {
			return err
		}
		return r.dismiss(excess)
	}
	placed := r.active
	if r.replacesOnlyFailed() {
		placed = slices.Concat(r.active, r.terminating)
	}
	missing := r.wanted() - len(placed)
	if missing <= 0 {
		return nil
	}
	if r.streak.failures > 0 && !r.limitsEachIndex() {
		if due := r.streak.last.Add(doubled(firstJobBackOff, r.streak.failures-1, maxJobBackOff)); !r.reached(due) {
			r.queue.at(jobKind.of(r.job), due)
			return nil
		}
	}
	for _, pod := range r.newPods(missing, placed) {
		created, err := r.createPod(r.job, pod)
		if err != nil {
			return err
		}
		r.active = append(r.active, created)
	}
	return nil
}

func (r *jobRound) excess() []*corev1.Pod {
	if r.indexed() {
		if strays := filter(r.active, func(pod *corev1.Pod) bool { return r.indexOf(pod) < 0 }); len(strays) > 0 {
			return strays
		}
	}
	n := len(r.active) - r.wanted()
	if n <= 0 {
		return nil
	}
	cheapestFirst(r.active)
	return slices.Clone(r.active[:n])
}

func (r *jobRound) dismiss(pods []*corev1.Pod) (err error) {
	dismissed := sets.New[types.UID]()
	for _, pod := range pods {
		if err = r.remove(podKind, pod, metav1.DeleteOptions{}); err != nil {
			break
		}
		dismissed.Insert(pod.UID)
		r.terminating = append(r.terminating, pod)
	}
	r.active = filter(r.active, func(pod *corev1.Pod) bool { return !dismissed.Has(pod.UID) })
	return err
}

func (r *jobRound) newPods(n int, placed []*corev1.Pod) []*corev1.Pod {
	taken := sets.New[int]()
	for _, pod := range placed {
		taken.Insert(r.indexOf(pod))
	}
	var pods []*corev1.Pod
	for index := 0; n > 0; index++ {
		if r.indexed() && (taken.Has(index) || r.completed.Has(index) || r.failed.Has(index)) {
			continue
		}
		if n--; !r.mayRetry(index) {
			continue
		}
		pod := podFrom(&r.job.Spec.Template, r.job, jobGVK)
		pod.Finalizers = append(without(pod.Finalizers, batchv1.JobTrackingFinalizer), batchv1.JobTrackingFinalizer)
		if r.indexed() {
			giveIndex(pod, r.job.Name, index)
		}
		if r.limitsEachIndex() {
			r.giveFailureCounts(pod, index)
		}
		pods = append(pods, pod)
	}
	return pods
}
