package cluster

import (
	batchv1 "k8s.io/api/batch/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/squall/squall/sim/trace"
)

// jobTTL deletes a finished Job after its ttlSecondsAfterFinished.
type jobTTL struct {
	component
	queue *queue[trace.Ref]
}

func newJobTTL(c component) observer {
	t := &jobTTL{component: c}
	t.queue = newQueue(c, t.sync)
	return t
}

func expires(job *batchv1.Job) bool {
	return job != nil && job.Spec.TTLSecondsAfterFinished != nil && jobEnd(job) != nil && !deleting(job)
}

func (t *jobTTL) observe(change *trace.Change) {
	if old, job := states[*batchv1.Job](change); expires(old) || expires(job) {
		t.queue.add(change.Ref)
	}
}

func (t *jobTTL) sync(ref trace.Ref) error {
	job := get[*batchv1.Job](t.api, ref)
	if !expires(job) {
		return nil
	}
	if due := jobEnd(job).LastTransitionTime.Add(seconds(*job.Spec.TTLSecondsAfterFinished)); !t.reached(due) {
		t.queue.at(ref, due)
		return nil
	}
	return t.remove(jobKind, job, metav1.DeleteOptions{PropagationPolicy: ptr.To(metav1.DeletePropagationForeground)})
}
