package invariants

import (
	"slices"
	"time"

	"github.com/squall/squall/properties"
	"github.com/squall/squall/scenarios/catalog/internal/spark/programs/facts"
	"github.com/squall/squall/sim/trace"
)

// removalTime is how long a driver may leave a failed pod, counted from its last try at any delete.
const removalTime = 3 * time.Minute

func checkFailedExecutorsGo(e *properties.Evidence) {
	for _, d := range drivers(e.Trace) {
		if d.started.Fields[facts.KeyKeepsPods] == "true" {
			continue
		}
		for failure := range d.all(facts.ExecutorFailed) {
			e.Judged()
			due := removalDue(e.Trace, failure)
			isFailed := func(write *trace.Event) bool { return write.Change.Name == failure.Fields[facts.KeyPod] }
			pods := d.pods(e.Trace, due)
			i := slices.IndexFunc(pods, isFailed)
			if i < 0 || !d.runsAt(due) || e.Await(due) {
				continue
			}
			failed := slices.DeleteFunc(slices.Collect(d.all(facts.ExecutorFailed)), func(f *trace.Event) bool { return f.At > due })
			e.Violate("left", []*trace.Event{pods[i], failure, failed[len(failed)-1]}, "%s left the failed executor pod %s in place for %s, by when %d had failed",
				d.app(), pods[i].Change.Name, (due - failure.At).Round(time.Second), len(failed))
			break
		}
	}
}

// removalDue is put off for as long as the driver tries to delete pods, or is paused.
func removalDue(t *trace.Trace, failure *trace.Event) time.Duration {
	due, paused := failure.At+removalTime, false
	for _, event := range t.Events {
		switch {
		case event.At > due && !paused:
			return due
		case !sameLife(event, failure):
		case event.Type == trace.Process:
			paused, due = event.Name == trace.ProcessPaused, max(due, event.At+removalTime)
		case event.Type == trace.Request && event.Call.Verb == "delete":
			due = max(due, event.At+removalTime)
		case event.Type == trace.Response && event.Call.Verb == "delete":
			due = max(due, event.At+event.Reply.RetryAfter+removalTime)
		}
	}
	if paused {
		return t.Duration() + removalTime
	}
	return due
}
