package cluster

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/squall/squall/sim/internal/indexlist"
)

const (
	indexKey      = batchv1.JobCompletionIndexAnnotation
	indexVariable = "JOB_COMPLETION_INDEX"
	// maxGenerateName leaves room in a 63-character name for the random part.
	maxGenerateName = 58
)

func (r *jobRound) indexed() bool {
	return ptr.Deref(r.job.Spec.CompletionMode, "") == batchv1.IndexedCompletion
}

// indexOf is -1 if the pod has no index that the Job wants.
func (r *jobRound) indexOf(pod *corev1.Pod) int {
	if index := intAnnotation(pod, indexKey); metav1.HasAnnotation(pod.ObjectMeta, indexKey) && index < int(ptr.Deref(r.job.Spec.Completions, 0)) {
		return index
	}
	return -1
}

func giveIndex(pod *corev1.Pod, job string, index int) {
	text := strconv.Itoa(index)
	metav1.SetMetaDataAnnotation(&pod.ObjectMeta, indexKey, text)
	metav1.SetMetaDataLabel(&pod.ObjectMeta, indexKey, text)
	pod.GenerateName = fmt.Sprintf("%.*s-%s-", maxGenerateName-len(text)-2, job, text)
	pod.Spec.Hostname = job + "-" + text
	for _, containers := range [][]corev1.Container{pod.Spec.InitContainers, pod.Spec.Containers} {
		for i := range containers {
			if c := &containers[i]; !slices.ContainsFunc(c.Env, func(v corev1.EnvVar) bool { return v.Name == indexVariable }) {
				c.Env = append(c.Env, corev1.EnvVar{Name: indexVariable, ValueFrom: &corev1.EnvVarSource{
					FieldRef: &corev1.ObjectFieldSelector{FieldPath: "metadata.labels['" + indexKey + "']"},
				}})
			}
		}
	}
}

// retry is what the next pod of an index inherits from the last, which failed.
type retry struct {
	counted, ignored int
	failedAt         time.Time
}

func (r *jobRound) limitsEachIndex() bool { return r.job.Spec.BackoffLimitPerIndex != nil }

// failIndexOnce reads the count from the pod, so that seeing one failure twice does no harm.
func (r *jobRound) failIndexOnce(pod *corev1.Pod, action batchv1.PodFailurePolicyAction) {
	next := retry{intAnnotation(pod, batchv1.JobIndexFailureCountAnnotation), intAnnotation(pod, batchv1.JobIndexIgnoredFailureCountAnnotation), r.host.Now()}
	if action == batchv1.PodFailurePolicyActionIgnore {
		next.ignored++
	} else {
		next.counted++
	}
	if action == batchv1.PodFailurePolicyActionFailIndex || next.counted > int(*r.job.Spec.BackoffLimitPerIndex) {
		r.failed.Insert(r.indexOf(pod))
	}
	if r.retries[r.job.UID] == nil {
		r.retries[r.job.UID] = map[int]retry{}
	}
	r.retries[r.job.UID][r.indexOf(pod)] = next
}

// mayRetry reports whether the index has waited out its own back-off. If not, the Job is woken when it has.
func (r *jobRound) mayRetry(index int) bool {
	past, failed := r.retries[r.job.UID][index]
	if !failed {
		return true
	}
	due := past.failedAt.Add(doubled(firstJobBackOff, past.counted+past.ignored-1, maxJobBackOff))
	if !r.reached(due) {
		r.queue.at(jobKind.of(r.job), due)
	}
	return r.reached(due)
}

func (r *jobRound) giveFailureCounts(pod *corev1.Pod, index int) {
	past := r.retries[r.job.UID][index]
	pod.Annotations[batchv1.JobIndexFailureCountAnnotation] = strconv.Itoa(past.counted)
	if past.ignored > 0 {
		pod.Annotations[batchv1.JobIndexIgnoredFailureCountAnnotation] = strconv.Itoa(past.ignored)
	}
}

// checkIndexes gives the verdicts that only an Indexed Job can have.
func (r *jobRound) checkIndexes() {
	spec := &r.job.Spec
	completions := int(ptr.Deref(spec.Completions, 0))
	switch {
	case spec.MaxFailedIndexes != nil && len(r.failed) > int(*spec.MaxFailedIndexes):
		r.setCondition(batchv1.JobFailureTarget, true, batchv1.JobReasonMaxFailedIndexesExceeded, "Job has exceeded the specified maximal number of failed indexes")
		return
	case len(r.failed) > 0 && len(r.failed)+len(r.completed) >= completions:
		r.setCondition(batchv1.JobFailureTarget, true, batchv1.JobReasonFailedIndexes, "Job has failed indexes")
		return
	case spec.SuccessPolicy == nil || len(r.completed) == 0:
		return
	}
	for i, rule := range spec.SuccessPolicy.Rules {
		have, need := len(r.completed), int(ptr.Deref(rule.SucceededCount, math.MaxInt32))
		if rule.SucceededIndexes != nil {
			named := indexlist.Below(*rule.SucceededIndexes, completions)
			have, need = len(named.Intersection(r.completed)), min(need, max(len(named), 1))
		}
		if have >= need {
			r.setCondition(batchv1.JobSuccessCriteriaMet, true, batchv1.JobReasonSuccessPolicy, fmt.Sprint("Matched rules at index ", i))
			return
		}
	}
}
