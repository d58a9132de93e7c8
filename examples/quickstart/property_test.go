package quickstart_test

import (
	"testing"

	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/squall/squall/examples/quickstart/internal/controller"
	"github.com/squall/squall/properties"
	"github.com/squall/squall/scenarios"
	"github.com/squall/squall/sim"
)

func TestPropertyWidgets(t *testing.T) {
	properties.Check(t, properties.Suite{
		CRDs:     []string{"config/crd/bases"},
		Workload: scenarios.Manifests("config/samples"),
		Operator: sim.Manager(controller.Scheme, func(mgr ctrl.Manager) error {
			return (&controller.WidgetReconciler{Client: mgr.GetClient()}).SetupWithManager(mgr)
		}),
	})
}
