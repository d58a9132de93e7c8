package cluster

import (
	"fmt"
	"slices"
	"strconv"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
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
