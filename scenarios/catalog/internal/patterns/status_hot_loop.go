package patterns

import (
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	"github.com/squall/squall/sim"
)

var statusHotLoop = pattern{
	name:    "status-hot-loop",
	summary: "A heartbeat in the status starts the next reconcile, for ever.",
	samples: clusters,
	faulty:  heartbeatOperator(everyUpdate),
	correct: heartbeatOperator(newSpecOnly),
}

func everyUpdate(event.UpdateEvent) bool { return true }

// newSpecOnly checks the UID too, since a relist reports a namesake as an update.
func newSpecOnly(e event.UpdateEvent) bool {
	return e.ObjectOld.GetGeneration() != e.ObjectNew.GetGeneration() || e.ObjectOld.GetUID() != e.ObjectNew.GetUID()
}

func heartbeatOperator(isWork func(event.UpdateEvent) bool) sim.Program {
	r := clusterReconciler{sync: syncDeployment, amend: func(s *ClusterStatus) { s.LastHeartbeatTime = metav1.NowMicro() }}
	return sim.Manager(scheme, func(mgr manager.Manager) error {
		return watchChildren(mgr, &appsv1.Deployment{}).
			For(&Cluster{}, builder.WithPredicates(predicate.Funcs{UpdateFunc: isWork})).
			Complete(r.in(mgr))
	})
}
