package outcome

import (
	"slices"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/squall/squall/internal/history"
	"github.com/squall/squall/internal/history/fields"
	"github.com/squall/squall/sim/trace"
)

// racedWithCleanUp reports whether a surplus or a lack of Jobs is down to timing. An owner that
// has ended stops the Jobs that still run, and keeps those that ended a moment sooner.
func (p Pair) racedWithCleanUp(resource string, surplus int) bool {
	if status := fields.StatusOf(p.Subject.Latest()); resource != "jobs" || !status.Done() && len(status.Complaints()) == 0 {
		return false
	}
	more, fewer := p.Side, p.References[0]
	if surplus < 0 {
		more, fewer, surplus = fewer, more, -surplus
	}
	kept, _ := more.jobs()
	_, stopped := fewer.jobs()
	return surplus <= min(kept, stopped)
}

// jobs counts the Jobs that ended and are still there, and those that an operator deleted as they ran.
func (s Side) jobs() (kept, stopped int) {
	for _, o := range s.Family() {
		if _, isJob := o.Latest().(*batchv1.Job); !isJob {
			continue
		}
		switch {
		case o.Doomed == nil && jobEnded(o, s.Run.End()):
			kept++
		case o.Doomed != nil && s.Run.IsOperator(o.Doomed.Process) && !jobEnded(o, o.Doomed.Seq):
			stopped++
		}
	}
	return kept, stopped
}

func jobEnded(o *history.Object, seq int) bool {
	job, ok := o.At(seq).(*batchv1.Job)
	return ok && slices.ContainsFunc(job.Status.Conditions, func(c batchv1.JobCondition) bool {
		return c.Status == corev1.ConditionTrue && (c.Type == batchv1.JobComplete || c.Type == batchv1.JobFailed)
	})
}

// endOfWork returns the write by which the subject's last pod succeeded, or nil if one is still at work.
func (s Side) endOfWork() (last *trace.Event) {
	for _, o := range s.Family() {
		pod, isPod := o.Latest().(*corev1.Pod)
		switch end := podEnd(o); {
		case isPod && end == nil && o.Gone == nil:
			return nil
		case end != nil && pod.Status.Phase == corev1.PodSucceeded && (last == nil || end.Seq > last.Seq):
			last = end
		}
	}
	return last
}

// podEnd returns the write by which a pod ended of its own accord, or nil.
func podEnd(o *history.Object) *trace.Event {
	for _, write := range o.Writes {
		pod, isPod := write.Change.Object.(*corev1.Pod)
		if !isPod || write == o.Doomed {
			break
		}
		if pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed {
			return write
		}
	}
	return nil
}
