package quickstart_test

import (
	"context"
	"testing"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	ctrl "sigs.k8s.io/controller-runtime"

	shopv1 "github.com/squall/squall/examples/quickstart/api/v1"
	"github.com/squall/squall/examples/quickstart/internal/controller"
	"github.com/squall/squall/properties"
	"github.com/squall/squall/scenarios"
	"github.com/squall/squall/sim"
)

// forgetful has a common bug: it logs an error and does not return it, so nothing is retried.
type forgetful struct{ controller.WidgetReconciler }

func (r *forgetful) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	if _, err := r.WidgetReconciler.Reconcile(ctx, request); err != nil {
		ctrl.LoggerFrom(ctx).Error(err, "Could not reconcile the Widget")
	}
	return ctrl.Result{}, nil
}

// Run this with -v to read the story of a finding.
func TestSwallowedErrorIsFound(t *testing.T) {
	runner, err := properties.NewRunner(properties.Suite{
		CRDs:     []string{"config/crd/bases"},
		Workload: scenarios.Manifests("config/samples"),
		Operator: sim.Manager(controller.Scheme, func(mgr ctrl.Manager) error {
			buggy := &forgetful{controller.WidgetReconciler{Client: mgr.GetClient()}}
			return ctrl.NewControllerManagedBy(mgr).For(&shopv1.Widget{}).Owns(&appsv1.Deployment{}).Complete(buggy)
		}),
	})
	require.NoError(t, err)
	for seed := uint64(1); seed <= 200; seed++ {
		outcome, err := runner.Try(t, seed)
		require.NoError(t, err)
		if outcome.Verdict == properties.Fail {
			finding := runner.Shrink(t, outcome)
			t.Logf("seed %d\n%s", seed, finding)
			require.Contains(t, []string{"converges", "same-outcome"}, finding.Violation.Invariant)
			return
		}
	}
	t.Fatal("200 seeds did not expose the swallowed error")
}
