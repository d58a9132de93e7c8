package invariants

import (
	"iter"
	"slices"
	"strconv"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/squall/squall/scenarios/catalog/internal/spark/programs/facts"
	"github.com/squall/squall/sim/trace"
)

// driver is one run of an application, as its programs reported it.
type driver struct {
	uid types.UID
	// started is the DriverStarted fact, and ended the end of that process, if it has come.
	started, ended *trace.Event
	// facts has those of the driver and of its executors, in order.
	facts []*trace.Event
}

func drivers(t *trace.Trace) []*driver {
	var all []*driver
	byUID, byProcess := map[string]*driver{}, map[string]*driver{}
	for _, event := range t.Events {
		switch {
		case event.Type == trace.Fact && event.Name == facts.DriverStarted:
			uid := event.Fields[facts.KeyDriver]
			d := &driver{uid: types.UID(uid), started: event}
			all, byUID[uid], byProcess[event.Process] = append(all, d), d, d
		case event.Type == trace.Fact:
			if d := byUID[event.Fields[facts.KeyDriver]]; d != nil {
				d.facts = append(d.facts, event)
			}
		case endsProcess(event):
			if d := byProcess[event.Process]; d != nil && d.ended == nil && sameLife(d.started, event) {
				d.ended = event
			}
		}
	}
	return all
}

func endsProcess(event *trace.Event) bool {
	return event.Type == trace.Process && (event.Name == trace.ProcessExited || event.Name == trace.ProcessKilled)
}

func sameLife(a, b *trace.Event) bool { return a.Process == b.Process && a.Life == b.Life }

func (d *driver) app() string { return d.started.Fields[facts.KeyApp] }

func (d *driver) all(name string) iter.Seq[*trace.Event] {
	return func(yield func(*trace.Event) bool) {
		for _, fact := range d.facts {
			if fact.Name == name && !yield(fact) {
				return
			}
		}
	}
}

// about returns the first fact of a name on the same executor as another fact, or nil.
func (d *driver) about(other *trace.Event, name string) *trace.Event {
	for fact := range d.all(name) {
		if executorOf(fact) == executorOf(other) {
			return fact
		}
	}
	return nil
}

// serving returns the registrations of the executors that the driver had at an event.
func (d *driver) serving(at *trace.Event) []*trace.Event {
	var serving []*trace.Event
	for registered := range d.all(facts.ExecutorRegistered) {
		if before(registered, at) && !before(d.about(registered, facts.ExecutorLost), at) {
			serving = append(serving, registered)
		}
	}
	return serving
}

// runsAt reports whether the driver was still at work at a time that the trace has reached.
func (d *driver) runsAt(at time.Duration) bool { return d.ended == nil || d.ended.At > at }

func executorOf(fact *trace.Event) string { return fact.Fields[facts.KeyExecutor] }

// before is false if a never happened.
func before(a, b *trace.Event) bool { return a != nil && a.Seq < b.Seq }

func number(fact *trace.Event, key string) int {
	n, _ := strconv.Atoi(fact.Fields[key]) // The programs write decimal integers.
	return n
}

// lastWrites returns the last write up to a time to each object that keep selects,
// in the order of their creation. Objects that had gone by then are left out.
func lastWrites(t *trace.Trace, at time.Duration, keep func(*trace.Change) bool) []*trace.Event {
	var last []*trace.Event
	for write := range t.Of(trace.Write) {
		if write.At > at || !keep(write.Change) {
			continue
		}
		if i := slices.IndexFunc(last, func(e *trace.Event) bool { return e.Change.UID == write.Change.UID }); i >= 0 {
			last[i] = write
		} else {
			last = append(last, write)
		}
	}
	return slices.DeleteFunc(last, func(write *trace.Event) bool { return write.Change.Type == watch.Deleted })
}

// pods returns the last write up to a time to each executor pod that was not being deleted.
func (d *driver) pods(t *trace.Trace, at time.Duration) []*trace.Event {
	writes := lastWrites(t, at, func(c *trace.Change) bool {
		return c.Resource == "pods" && controllerOf(c.Object) == d.uid
	})
	return slices.DeleteFunc(writes, func(write *trace.Event) bool { return write.Change.Object.GetDeletionTimestamp() != nil })
}

func controllerOf(object metav1.Object) types.UID {
	if controller := metav1.GetControllerOfNoCopy(object); controller != nil {
		return controller.UID
	}
	return ""
}
