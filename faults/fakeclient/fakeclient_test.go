package fakeclient_test

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/kubernetes/fake"
	typed "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/squall/squall/faults"
	"github.com/squall/squall/faults/fakeclient"
	"github.com/squall/squall/sim/trace"
)

func inject(t *testing.T, f faults.Fault) (pods typed.PodInterface, heal func()) {
	client := fake.NewSimpleClientset()
	heal, err := fakeclient.Inject(client, f)
	require.NoError(t, err)
	return client.CoreV1().Pods("default"), heal
}

func create(t *testing.T, pods typed.PodInterface, name string) error {
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{"app": name}}}
	_, err := pods.Create(t.Context(), pod, metav1.CreateOptions{})
	return err
}

func TestRequestFaults(t *testing.T) {
	hinted := func(err error) bool {
		seconds, _ := apierrors.SuggestsClientDelay(err)
		return apierrors.IsTooManyRequests(err) && seconds == 5
	}
	for _, c := range []struct {
		fault  faults.Fault
		is     func(error) bool
		stored bool
	}{
		{faults.Fault{Kind: faults.Throttle, RetryAfter: 5 * time.Second}, hinted, false},
		{faults.Fault{Kind: faults.ServerError, Code: 503}, apierrors.IsServiceUnavailable, false},
		{faults.Fault{Kind: faults.Forbidden}, apierrors.IsForbidden, false},
		{faults.Fault{Kind: faults.QuotaConflict}, apierrors.IsConflict, false},
		{faults.Fault{Kind: faults.RequestLost}, utilnet.IsConnectionReset, false},
		{faults.Fault{Kind: faults.ReplyLost}, utilnet.IsConnectionReset, true},
		{faults.Fault{Kind: faults.ReplyLost, Code: 504}, apierrors.IsTimeout, true},
	} {
		t.Run(c.fault.Kind, func(t *testing.T) {
			c.fault.Skip, c.fault.Times = 1, 1
			pods, _ := inject(t, c.fault)
			require.NoError(t, create(t, pods, "a"))
			err := create(t, pods, "b")
			assert.True(t, c.is(err), "%v", err)
			_, err = pods.Get(t.Context(), "b", metav1.GetOptions{})
			assert.Equal(t, c.stored, err == nil)
			assert.NoError(t, create(t, pods, "c"))
		})
	}
}

func TestConflictHitsTheSelectedRewriteUntilHealed(t *testing.T) {
	pods, heal := inject(t, faults.Fault{Kind: faults.Conflict, Times: 5, Match: trace.Match{Labels: map[string]string{"app": "b"}}})
	patch := func(name string) error {
		_, err := pods.Patch(t.Context(), name, "application/merge-patch+json", []byte("{}"), metav1.PatchOptions{})
		return err
	}
	require.NoError(t, create(t, pods, "a"))
	require.NoError(t, create(t, pods, "b"))
	assert.NoError(t, patch("a"))
	assert.True(t, apierrors.IsConflict(patch("b")))
	heal()
	heal()
	assert.NoError(t, patch("b"))
}

func TestLatencyKeepsToItsWindow(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		pods, _ := inject(t, faults.Fault{Kind: faults.Latency, Delay: time.Minute, For: time.Minute})
		var took []time.Duration
		for _, name := range []string{"a", "b", "c"} {
			start := time.Now()
			require.NoError(t, create(t, pods, name))
			took = append(took, time.Since(start))
			time.Sleep(time.Minute)
		}
		assert.Equal(t, []time.Duration{0, 2 * time.Second, 0}, took)
	})
}

func open(t *testing.T, pods typed.PodInterface) <-chan watch.Event {
	w, err := pods.Watch(t.Context(), metav1.ListOptions{})
	require.NoError(t, err)
	t.Cleanup(w.Stop)
	return w.ResultChan()
}

func TestCutWatches(t *testing.T) {
	for _, kind := range []string{faults.WatchClose, faults.WatchExpiry} {
		synctest.Test(t, func(t *testing.T) {
			pods, _ := inject(t, faults.Fault{Kind: kind, Delay: time.Minute})
			start, events := time.Now(), open(t, pods)
			require.NoError(t, create(t, pods, "a"))
			assert.Equal(t, watch.Added, (<-events).Type)
			if kind == faults.WatchExpiry {
				assert.True(t, apierrors.IsResourceExpired(apierrors.FromObject((<-events).Object)))
			}
			_, more := <-events
			assert.False(t, more)
			assert.Equal(t, time.Minute, time.Since(start))

			events = open(t, pods)
			time.Sleep(time.Hour)
			require.NoError(t, create(t, pods, "b"))
			assert.Equal(t, watch.Added, (<-events).Type, "the next watch is left alone")
		})
	}
}

func TestLateEvents(t *testing.T) {
	for kind, want := range map[string][]time.Duration{
		faults.WatchLag:   {5 * time.Second, 6 * time.Second},
		faults.WatchBatch: {5 * time.Second, 5 * time.Second},
	} {
		synctest.Test(t, func(t *testing.T) {
			pods, heal := inject(t, faults.Fault{Kind: kind, Lag: 5 * time.Second})
			start, events := time.Now(), open(t, pods)
			require.NoError(t, create(t, pods, "a"))
			time.Sleep(time.Second)
			require.NoError(t, create(t, pods, "b"))
			for i, name := range []string{"a", "b"} {
				assert.Equal(t, name, (<-events).Object.(*corev1.Pod).Name)
				assert.Equal(t, want[i], time.Since(start), kind)
			}
			require.NoError(t, create(t, pods, "c"))
			synctest.Wait()
			heal()
			<-events
			assert.Equal(t, want[1], time.Since(start), "healing releases what is held")
		})
	}
}

func TestWhatAFakeCannotDoIsAnError(t *testing.T) {
	for field, f := range map[string]faults.Fault{
		"kind":          {Kind: faults.Drain},
		"after":         {Kind: faults.Throttle, After: &trace.Match{}},
		"match.process": {Kind: faults.Throttle, Match: trace.Match{Process: "operator"}},
		"down":          {Kind: faults.WatchClose, Down: time.Second},
		"every":         {Kind: faults.WatchClose, Every: time.Second},
		"times":         {Kind: faults.Throttle, Times: -1},
	} {
		_, err := fakeclient.Inject(fake.NewSimpleClientset(), f)
		var wrong *faults.FieldError
		require.ErrorAs(t, err, &wrong)
		assert.Equal(t, field, wrong.Field)
	}
}
