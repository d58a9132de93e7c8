package patterns

import apierrors "k8s.io/apimachinery/pkg/api/errors"

var lostReplyAsFailure = pattern{
	name:    "lost-reply-as-failure",
	summary: "A create whose reply is lost fails the task, though the pod exists.",
	samples: tasks,
	faulty:  taskOperator(func(r *taskReconciler) { r.onError = failOnError }),
	correct: taskOperator(func(r *taskReconciler) { r.onError = retryOnError }),
}

func failOnError(err error) (TaskStatus, error) {
	if apierrors.IsConflict(err) {
		return TaskStatus{}, err
	}
	return TaskStatus{phaseFailed, "SchedulingFailure"}, nil
}

// retryOnError leaves it to the next create to find out whether this one was stored.
func retryOnError(err error) (TaskStatus, error) {
	if apierrors.IsInvalid(err) {
		return TaskStatus{phaseFailed, "SchedulingFailure"}, nil
	}
	return TaskStatus{}, err
}
