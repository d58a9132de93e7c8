package invariants

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/squall/squall/properties"
	"github.com/squall/squall/scenarios/catalog/internal/spark/programs/facts"
	"github.com/squall/squall/sim/trace"
)

func checkClientWaits(e *properties.Evidence) {
	var lastWatchEnd, lastFault *trace.Event
	for _, event := range e.Trace.Events {
		switch {
		case event.Type == trace.Fault:
			lastFault = event
		case event.Type == trace.WatchEnd && event.Name != trace.WatchStopped && e.Trace.Role(event.Process) == trace.RoleClient:
			lastWatchEnd = event
		case event.Type == trace.Fact && event.Name == facts.ClientFinished:
			e.Judged()
			uid := types.UID(event.Fields[facts.KeyDriver])
			for _, write := range lastWrites(e.Trace, event.At, func(c *trace.Change) bool { return c.UID == uid }) {
				if pod, ok := write.Change.Object.(*corev1.Pod); ok && pod.Status.Phase != corev1.PodSucceeded && pod.Status.Phase != corev1.PodFailed {
					e.Violate("early", []*trace.Event{write, lastFault, lastWatchEnd, event},
						"the submit client reported %s finished while its driver pod was %s", event.Fields[facts.KeyApp], pod.Status.Phase)
				}
			}
		}
	}
}
