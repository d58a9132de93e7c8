package patterns

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/squall/squall/sim"
)

var cleanupOnlyOnEvent = pattern{
	name:    "cleanup-only-on-event",
	summary: "A pod with no owner is deleted in one try, on an event that can be missed.",
	samples: tasks,
	faulty:  sim.Manager(scheme, cleanUpOnNotification),
	correct: taskOperator(func(r *taskReconciler) { r.driver = ownedDriver }),
}

func cleanUpOnNotification(mgr manager.Manager) error {
	r := newTaskReconciler(mgr)
	r.driver = bareDriver
	deleteDriver := func(ctx context.Context, deleted event.DeleteEvent, _ workqueue.TypedRateLimitingInterface[reconcile.Request]) {
		if err := r.Delete(ctx, &corev1.Pod{ObjectMeta: childMeta(deleted.Object, driverSuffix)}); client.IgnoreNotFound(err) != nil {
			mgr.GetLogger().Error(err, "could not delete the driver")
		}
	}
	return watchChildren(mgr).For(&Task{}).Watches(&Task{}, handler.Funcs{DeleteFunc: deleteDriver}).Complete(r)
}
