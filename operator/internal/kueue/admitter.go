package kueue

import (
	"context"
	"time"

	"github.com/benbjohnson/clock"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

const admissionDelay = 2 * time.Second

// Admitter stands in for Kueue. It has no quotas, and admits every active Workload after a short delay.
type Admitter struct {
	Client client.Client
	Clock  clock.Clock
}

// Reconcile admits one Workload when its time has come.
func (a *Admitter) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	workload := &Workload{}
	if err := a.Client.Get(ctx, request.NamespacedName, workload); err != nil {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	if active := workload.Spec.Active; workload.Admitted() || workload.DeletionTimestamp != nil || active != nil && !*active {
		return reconcile.Result{}, nil
	}
	now := a.Clock.Now()
	if left := workload.CreationTimestamp.Add(admissionDelay).Sub(now); left > 0 {
		return reconcile.Result{RequeueAfter: left}, nil
	}
	patch := client.MergeFromWithOptions(workload.DeepCopy(), client.MergeFromWithOptimisticLock{})
	meta.SetStatusCondition(&workload.Status.Conditions, metav1.Condition{
		Type: conditionAdmitted, Status: metav1.ConditionTrue, LastTransitionTime: metav1.NewTime(now),
		Reason: conditionAdmitted, Message: "The queue has room.",
	})
	return reconcile.Result{}, client.IgnoreNotFound(a.Client.Status().Patch(ctx, workload, patch))
}
