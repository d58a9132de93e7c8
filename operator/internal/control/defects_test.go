package control_test

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	networkingv1 "k8s.io/api/networking/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/squall/squall/operator"
	"github.com/squall/squall/operator/api"
	"github.com/squall/squall/operator/defects"
	"github.com/squall/squall/operator/internal/policy"
)

// parkService throttles the Service's create, which parks even if the hint is ignored.
func parkService(w *world, times int) {
	w.reconciler.Backoff.Initial = 10 * time.Second
	w.reconciler.Backoff.Multiplier = 1
	w.fail("create Service", times, throttled)
	w.submit("")
}

// symptoms plays each defect's trigger, and reports whether its symptom showed.
var symptoms = map[string]func(*world) bool{
	"park-fails-cluster": func(w *world) bool {
		w.reconciler.Backoff.Initial = 10 * time.Second
		w.fail("create Workload", 1, throttled)
		w.submitCluster(queued)
		w.run(time.Minute)
		return w.clusterState() != api.RunningHealthy
	},
	"retry-key-no-owner": func(w *world) bool {
		parkService(w, -1)
		w.deleteApp()
		w.requests = nil
		w.submit("")
		w.run(time.Minute)
		return w.count("create Service") < 3
	},
	"retry-no-due-time": func(w *world) bool {
		parkService(w, -1)
		return w.count("create Service") > 1
	},
	"retry-replays-init": func(w *world) bool {
		parkService(w, -1)
		w.requests = nil
		w.run(time.Second)
		return w.count("get") > 0 && w.count("create") == 0
	},
	"retry-entry-left": func(w *world) bool {
		parkService(w, -1)
		w.fail("get Service", 1, forbidden)
		w.run(time.Minute)
		return w.entries() > 0
	},
	"retry-no-sweep": func(w *world) bool {
		ctx, stop := context.WithCancel(w.Context())
		defer stop()
		go func() { assert.NoError(w, w.reconciler.Start(ctx)) }()
		w.reconciler.Backoff.MaxAttempts = 1 << 20
		parkService(w, -1)
		w.deleteApp()
		w.run(31*time.Minute + 30*time.Second)
		return w.entries() > 0
	},
	"retry-ignores-hint": func(w *world) bool {
		w.fail("create Service", 1, apierrors.NewTooManyRequests("slow down", 2))
		start := time.Now()
		w.submit("")
		return time.Since(start) < 2*time.Second
	},
	"worker-policy-blocks-driver": func(w *world) bool {
		w.submitCluster(nil)
		for _, peer := range get(w, "pi-worker", &networkingv1.NetworkPolicy{}).Spec.Ingress[0].From {
			if peer.PodSelector.MatchLabels[api.LabelRole] == api.RoleDriver {
				return false
			}
		}
		return true
	},
}

func TestEachDefectHasItsOwnSymptomOnly(t *testing.T) {
	require.Len(t, defects.All(), len(symptoms))
	for _, defect := range append(defects.All(), defects.Defect{Name: "correct", Apply: func(*operator.Options) {}}) {
		var opts operator.Options
		defect.Apply(&opts)
		for name, shows := range symptoms {
			inWorld(t, defect.Name+" against "+name, func(w *world) {
				assert.Equal(w, name == defect.Name, shows(w))
			}, func(set *policy.Set) { *set = policy.Of(opts.Policies) })
		}
	}
}

func TestHintOutlivesItsOwner(t *testing.T) {
	inWorld(t, "", func(w *world) {
		w.fail("create Pod", 3, throttled)
		w.submit("")
		w.run(20 * time.Second)
		w.deleteApp()
		w.requests = nil
		w.submit("")
		w.run(6 * time.Second)
		assert.Empty(w, w.requests, "the third hint runs until 30s")
		w.run(2 * time.Second)
		assert.Equal(w, api.DriverRequested, w.state())
	})
}
