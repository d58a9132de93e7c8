package invariants

import (
	"time"

	"github.com/squall/squall/properties"
	"github.com/squall/squall/scenarios/catalog/internal/spark/programs/facts"
	"github.com/squall/squall/sim/trace"
)

func checkNoTaskAfterNotice(e *properties.Evidence) {
	for _, d := range drivers(e.Trace) {
		for notice := range d.all(facts.ExecutorNoticed) {
			e.Judged()
			for task := range d.all(facts.TaskStarted) {
				if executorOf(task) == executorOf(notice) && before(notice, task) {
					e.Violate("task", []*trace.Event{notice, task}, "task %s of %s started on executor %s, %s after its notice",
						task.Fields[facts.KeyTask], d.app(), executorOf(task), (task.At - notice.At).Round(100*time.Millisecond))
				}
			}
		}
	}
}
