package patterns

import (
	"context"

	corev1 "k8s.io/api/core/v1"
)

var staleCacheFalseFailure = pattern{
	name:    "stale-cache-false-failure",
	summary: "A driver that the cache does not show yet is taken for lost.",
	samples: tasks,
	faulty:  taskOperator(func(r *taskReconciler) { r.find = findCached }),
	correct: taskOperator(func(r *taskReconciler) { r.find = findConfirmed }),
}

func findCached(ctx context.Context, r *taskReconciler, task *Task) (*corev1.Pod, error) {
	return getDriver(ctx, r, task)
}

func findConfirmed(ctx context.Context, r *taskReconciler, task *Task) (*corev1.Pod, error) {
	if pod, err := getDriver(ctx, r, task); pod != nil || err != nil {
		return pod, err
	}
	return getDriver(ctx, r.live, task)
}
