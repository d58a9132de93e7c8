package sim_test

import (
	"context"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/kubernetes/scheme"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/squall/squall/internal/levers"
	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/trace"
)

// One world serves all the parts, since a real server takes seconds to start.
func TestTheRealServer(t *testing.T) {
	if os.Getenv("KUBEBUILDER_ASSETS") == "" {
		t.Skip("needs KUBEBUILDER_ASSETS")
	}
	options := with(keeper(1, nil))
	options.Backend, options.InstallYAML = sim.Envtest, []string{podWebhook}
	options.Operators = append(options.Operators, sim.Operator{Name: "labeller", Program: sim.Manager(scheme.Scheme, func(mgr ctrl.Manager) error {
		mgr.GetWebhookServer().Register("/label", admission.WithCustomDefaulter(scheme.Scheme, &corev1.Pod{}, labeller{mgr.GetAPIReader()}))
		return nil
	})})
	sim.Test(t, options, func(t *testing.T, w *sim.World) {
		source := configMap("labels")
		source.Data = map[string]string{"added": "yes"}
		require.NoError(t, w.Apply(source))
		advanceUntil(t, w, func() bool { p := livePod(w, "labels"); return p != nil && p.Status.Phase == corev1.PodRunning })
		assert.Equal(t, source.Data, livePod(w, "labels").Labels, "the webhook was called")
		checkAuthors(t, w.Trace())

		checkWatchesExpire(t, w)

		require.NoError(t, w.Client().Delete(t.Context(), configMap("labels")))
		advanceUntil(t, w, func() bool { return livePod(w, "labels") == nil })
	})
}

func advanceUntil(t *testing.T, w *sim.World, done func() bool) {
	t.Helper()
	for begin := time.Now(); !done(); w.Advance(50 * time.Millisecond) {
		require.Less(t, time.Since(begin), 2*time.Minute)
	}
}

func checkAuthors(t *testing.T, record *trace.Trace) {
	var authors []string
	for write := range record.Of(trace.Write) {
		if write.Change.Ref == (trace.Ref{Resource: "pods", Namespace: "default", Name: "labels"}) {
			authors = append(authors, write.Process)
			assert.Equal(t, write.Process == "operator", write.Call != nil)
		}
	}
	assert.Equal(t, []string{"operator", "scheduler", "kubelet"}, slices.Compact(authors))
	for delivery := range record.Of(trace.Delivery) {
		if delivery.Change.Type != watch.Bookmark {
			assert.NotNil(t, record.Object(delivery.Change.Version))
		}
	}
}

// checkWatchesExpire ends a watch with a 410 of ours, and then gets one from the real server.
func checkWatchesExpire(t *testing.T, w *sim.World) {
	ends := make(chan error, 2)
	w.Start("watcher", func(ctx context.Context, p *sim.Process) error {
		secrets := clientset(p).CoreV1().Secrets("default")
		list, err := secrets.List(ctx, metav1.ListOptions{})
		for i := 0; i < cap(ends) && err == nil; i++ {
			var events watch.Interface
			if events, err = secrets.Watch(ctx, metav1.ListOptions{ResourceVersion: list.ResourceVersion}); err == nil {
				ends <- apierrors.FromObject((<-events.ResultChan()).Object)
			}
		}
		return err
	})
	l := levers.Of(w)
	find := func() int {
		return slices.IndexFunc(l.Watches(), func(open levers.Watch) bool { return open.Call().Process == "watcher" })
	}
	advanceUntil(t, w, func() bool { return find() >= 0 })
	l.Watches()[find()].Expire()
	l.Compact()
	advanceUntil(t, w, func() bool { return len(ends) == cap(ends) })
	for range cap(ends) {
		err := <-ends
		assert.True(t, apierrors.IsResourceExpired(err), err)
	}
}
