package sim_test

import (
	"bytes"
	"context"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/kubernetes/scheme"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/trace"
)

func TestALongIdleStretchStopsFillingTheTrace(t *testing.T) {
	slow := func(o *manager.Options) {
		o.LeaseDuration, o.RenewDeadline, o.RetryPeriod = new(5*time.Minute), new(4*time.Minute), new(time.Minute)
	}
	operator := sim.Manager(scheme.Scheme, func(mgr ctrl.Manager) error {
		return ctrl.NewControllerManagedBy(mgr).For(&corev1.ConfigMap{}).
			Complete(reconcile.Func(func(context.Context, ctrl.Request) (ctrl.Result, error) { return ctrl.Result{}, nil }))
	}, slow)
	var early int
	record := sim.Test(t, sim.Options{Operators: []sim.Operator{{Program: operator, Replicas: 2}}}, func(_ *testing.T, w *sim.World) {
		w.Advance(4 * time.Hour)
		early = len(w.Trace().Events)
		w.Advance(20 * time.Hour)
	})
	assert.Less(t, len(record.Events), early*5/4)

	var saved bytes.Buffer
	require.NoError(t, record.Save(&saved))
	loaded, err := trace.Load("idle", &saved)
	require.NoError(t, err)
	renewals := slices.Collect(loaded.Of(trace.Write))
	assert.Greater(t, renewals[len(renewals)-1].At, 24*time.Hour-2*time.Minute, "the last renewal is kept")
	assert.Len(t, loaded.Events, len(record.Events))
}
