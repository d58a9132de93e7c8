package patterns

import (
	"context"
	"errors"
)

var crashBeforeStatus = pattern{
	name:    "crash-before-status",
	summary: "After a crash between a create and its record, the operator trips over its own pod.",
	samples: tasks,
	faulty:  taskOperator(func(r *taskReconciler) { r.onClash = failOnClash }),
	correct: taskOperator(func(r *taskReconciler) { r.onClash = adoptOnClash }),
}

func failOnClash(context.Context, *taskReconciler, *Task) (TaskStatus, error) {
	return TaskStatus{phaseFailed, "DriverAlreadyExists"}, nil
}

func adoptOnClash(ctx context.Context, r *taskReconciler, task *Task) (TaskStatus, error) {
	pod, err := getDriver(ctx, r.live, task)
	if pod == nil && err == nil {
		err = errors.New("the driver of an earlier task of this name has yet to go")
	}
	return TaskStatus{Phase: phaseSubmitted}, err
}
