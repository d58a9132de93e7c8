package patterns

import (
	"context"

	appsv1 "k8s.io/api/apps/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/squall/squall/sim"
)

var budgetBlocksDrain = pattern{
	name:    "budget-blocks-drain",
	summary: "A disruption budget demands one available pod of a cluster that has only one.",
	samples: clusters,
	faulty:  budgetingOperator(keepOneAvailable),
	correct: budgetingOperator(allowOneUnavailable),
}

func keepOneAvailable(budget *policyv1.PodDisruptionBudgetSpec) {
	budget.MinAvailable = ptr.To(intstr.FromInt32(1))
}

func allowOneUnavailable(budget *policyv1.PodDisruptionBudgetSpec) {
	budget.MaxUnavailable = ptr.To(intstr.FromInt32(1))
}

func budgetingOperator(limit func(*policyv1.PodDisruptionBudgetSpec)) sim.Program {
	sync := func(ctx context.Context, r *clusterReconciler, c *Cluster) (reconcile.Result, error) {
		if result, err := syncDeployment(ctx, r, c); err != nil {
			return result, err
		}
		budget := &policyv1.PodDisruptionBudget{ObjectMeta: childMeta(c, "")}
		return reconcile.Result{}, r.ensure(ctx, c, budget, func() {
			budget.Spec.Selector = &metav1.LabelSelector{MatchLabels: labelsFor(c)}
			limit(&budget.Spec)
		})
	}
	return clusterOperator(clusterReconciler{sync: sync}, &appsv1.Deployment{}, &policyv1.PodDisruptionBudget{})
}
