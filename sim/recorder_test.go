package sim_test

import (
	"context"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/tools/events"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/trace"
)

// Every half hour the recorder updates a series, and holds its lock until the reply.
func TestALongSeriesOfEventsDoesNotStopTheClock(t *testing.T) {
	const repeats = 600
	complains := func(ctx context.Context, p *sim.Process) error {
		broadcaster := events.NewBroadcaster(&events.EventSinkImpl{Interface: clientset(p).EventsV1()})
		defer broadcaster.Shutdown()
		if err := broadcaster.StartRecordingToSinkWithContext(ctx); err != nil {
			return err
		}
		recorder := broadcaster.NewRecorder(scheme.Scheme, "keeper")
		time.Sleep(time.Microsecond) // so that events come while an update is on its way
		for range repeats {
			recorder.Eventf(&corev1.ObjectReference{Kind: "Pod", Namespace: "default", Name: "a"}, nil, corev1.EventTypeWarning, "Stuck", "Start", "again")
			time.Sleep(time.Minute)
		}
		<-ctx.Done()
		return nil
	}
	record := sim.Test(t, sim.Options{Operators: []sim.Operator{{Program: complains}}}, func(t *testing.T, w *sim.World) {
		w.Advance((repeats + 20) * time.Minute)
		var stored eventsv1.EventList
		require.NoError(t, w.Client().List(t.Context(), &stored))
		require.Len(t, stored.Items, 1)
		assert.EqualValues(t, repeats, stored.Items[0].Series.Count)
	})
	assert.Empty(t, slices.Collect(record.Of(trace.Log)))
}
