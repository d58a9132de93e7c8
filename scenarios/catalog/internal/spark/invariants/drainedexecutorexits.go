package invariants

import (
	"slices"
	"time"

	"github.com/squall/squall/properties"
	"github.com/squall/squall/scenarios/catalog/internal/spark/programs/facts"
	"github.com/squall/squall/sim/trace"
)

// exitTime allows for Spark's own check, which comes once a second.
const exitTime = 2 * time.Second

func checkDrainedExecutorExits(e *properties.Evidence) {
	for _, d := range drivers(e.Trace) {
		for drained := range d.all(facts.ExecutorDrained) {
			e.Judged()
			due := drained.At + exitTime
			ends := func(event *trace.Event) bool {
				exited := event.Type == trace.Fact && event.Name == facts.ExecutorExited && event.Fields[facts.KeyDriver] == string(d.uid) &&
					executorOf(event) == executorOf(drained)
				return exited || endsProcess(event) && sameLife(event, drained)
			}
			after := e.Trace.Events[drained.Seq:]
			story := []*trace.Event{d.about(drained, facts.ExecutorNoticed), drained}
			if i := slices.IndexFunc(after, ends); i >= 0 && after[i].At <= due || e.Await(due) {
				continue
			} else if i >= 0 {
				story = append(story, after[i])
			}
			e.Violate("idle", story, "executor %s of %s had nothing left to do after its notice, and did not exit", executorOf(drained), d.app())
		}
	}
}
