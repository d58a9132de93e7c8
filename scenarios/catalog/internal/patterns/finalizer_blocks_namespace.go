package patterns

import (
	"context"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

var finalizerBlocksNamespace = pattern{
	name:    "finalizer-blocks-namespace",
	summary: "A finalizer must create a Job, which a terminating namespace refuses.",
	samples: clusters,
	faulty:  clusterOperator(clusterReconciler{sync: syncDeployment, finalize: runCleanupJob}, &appsv1.Deployment{}, &batchv1.Job{}),
	correct: clusterOperator(clusterReconciler{sync: syncDeployment, finalize: runCleanupJobIfAllowed}, &appsv1.Deployment{}, &batchv1.Job{}),
}

func runCleanupJob(ctx context.Context, r *clusterReconciler, c *Cluster) (bool, error) {
	job := &batchv1.Job{ObjectMeta: childMeta(c, "-cleanup")}
	if err := r.Get(ctx, client.ObjectKeyFromObject(job), job); !apierrors.IsNotFound(err) {
		return metav1.IsControlledBy(job, c) && slices.ContainsFunc(job.Status.Conditions, endsJob), err
	}
	job.OwnerReferences = controlledBy(c, "Cluster")
	job.Spec.Template.Spec = corev1.PodSpec{RestartPolicy: corev1.RestartPolicyNever, Containers: []corev1.Container{{Name: "cleanup", Image: "cleanup"}}}
	return false, r.Create(ctx, job)
}

func runCleanupJobIfAllowed(ctx context.Context, r *clusterReconciler, c *Cluster) (bool, error) {
	done, err := runCleanupJob(ctx, r, c)
	if apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause) {
		return true, nil
	}
	return done, err
}

func endsJob(c batchv1.JobCondition) bool {
	return (c.Type == batchv1.JobComplete || c.Type == batchv1.JobFailed) && c.Status == corev1.ConditionTrue
}
