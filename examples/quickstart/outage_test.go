package quickstart_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/api/meta"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	shopv1 "github.com/squall/squall/examples/quickstart/api/v1"
	"github.com/squall/squall/examples/quickstart/internal/controller"
	"github.com/squall/squall/faults"
	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/trace"
)

var operator = sim.Manager(controller.Scheme, func(mgr ctrl.Manager) error {
	return (&controller.WidgetReconciler{Client: mgr.GetClient()}).SetupWithManager(mgr)
})

func TestWidgetOutlastsAnOutage(t *testing.T) {
	options := sim.Options{
		CRDs:      []string{"config/crd/bases"},
		Scheme:    controller.Scheme,
		Operators: []sim.Operator{{Program: operator}},
	}
	sim.Test(t, options, func(t *testing.T, w *sim.World) {
		ready := func() bool {
			var widget shopv1.Widget
			require.NoError(t, w.Client().Get(t.Context(), client.ObjectKey{Namespace: "default", Name: "web"}, &widget))
			return meta.IsStatusConditionTrue(widget.Status.Conditions, shopv1.Ready)
		}

		heal := faults.Fault{Kind: faults.ServerError, Match: trace.Match{Verb: "create", Resource: "deployments"}}.Inject(w)
		require.NoError(t, w.ApplyFile("config/samples"))
		w.Advance(10 * time.Minute)
		require.False(t, ready(), "no Deployment can be created yet")

		heal()
		require.NoError(t, w.Settle())
		require.True(t, ready())
	})
}
