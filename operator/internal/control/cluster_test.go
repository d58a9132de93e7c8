package control_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/squall/squall/operator/api"
)

func TestClusterStart(t *testing.T) {
	for name, test := range map[string]struct {
		request string
		err     error
		want    api.StateName
	}{
		"outage":           {"create StatefulSet", apierrors.NewServiceUnavailable("down"), api.RunningHealthy},
		"storm":            {"create", throttled, api.RunningHealthy},
		"lost replies":     {"", errReplyLost, api.RunningHealthy},
		"refused Workload": {"create Workload", forbidden, api.RunningHealthy},
		"refused member":   {"create Service", forbidden, api.SchedulingFailure},
	} {
		inWorld(t, name, func(w *world) {
			w.fail(test.request, 10, test.err)
			w.submitCluster(queued)
			w.run(5 * time.Minute)
			assert.Equal(w, test.want, w.clusterState())
			assert.Zero(w, w.entries())
			w.requests = nil
			w.run(time.Hour)
			assert.Empty(w, w.requests, "it goes quiet")
		})
	}
}

func TestClusterReplacesItsStatefulSets(t *testing.T) {
	inWorld(t, "deleted", func(w *world) {
		w.submitCluster(nil)
		require.NoError(w, w.server.Delete(w.Context(), get(w, "pi-worker", &appsv1.StatefulSet{})))
		w.run(time.Second)
		assert.True(w, w.exists("pi-worker", &appsv1.StatefulSet{}))
	})
	inWorld(t, "deleted before the cache saw it", func(w *world) {
		w.stale["StatefulSet/pi-worker"] = nil
		w.submitCluster(nil)
		result, err := w.reconciler.ReconcileCluster(w.Context(), reconcile.Request{NamespacedName: named("pi")})
		require.NoError(w, err)
		assert.Positive(w, result.RequeueAfter)
	})
	inWorld(t, "left by a namesake", func(w *world) {
		w.submitCluster(nil)
		require.NoError(w, w.server.Delete(w.Context(), get(w, "pi", &api.SparkCluster{})))
		w.submitCluster(nil)
		w.run(time.Minute)
		assert.Equal(w, api.RunningHealthy, w.clusterState())
		assert.Equal(w, 2, w.count("create StatefulSet/pi-worker"))
	})
}
