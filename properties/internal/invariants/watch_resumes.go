package invariants

import (
	"net/http"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/squall/squall/internal/history"
	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/sim/trace"
)

// A reflector waits at most a minute between tries.
const watchPatience = 2 * time.Minute

type watchedResource struct {
	life     *history.Life
	resource trace.Ref
}

func checkWatchResumes(e *judge.Evidence) {
	h := e.History()
	var ends []*trace.Event
	for _, end := range h.All(trace.WatchEnd) {
		if end.Name != trace.WatchStopped {
			ends = append(ends, end)
		}
	}
	opened := map[watchedResource][]*trace.Event{}
	for _, response := range h.All(trace.Response) {
		switch {
		case response.Call.Verb != "watch":
		case response.Reply.OK():
			key := watchedResource{h.LifeOf(response), history.Collection(response.Call.Ref)}
			opened[key] = append(opened[key], response)
		case response.Reply.Code == http.StatusGone:
			ends = append(ends, response)
		}
	}
	for _, end := range ends {
		life := h.LifeOf(end)
		// A watch inside a reconcile is a wait, and the next reconcile takes over.
		if life == nil || end.Call.Reconcile != 0 {
			continue
		}
		e.Judged()
		if !watchReopened(end, opened[watchedResource{life, history.Collection(end.Call.Ref)}]) {
			judgeEndedWatch(e, life, end)
		}
	}
}

func watchReopened(end *trace.Event, opened []*trace.Event) bool {
	for _, response := range slices.Backward(opened) {
		if response.Seq < end.Seq {
			break
		}
		if name := response.Call.Name; name == "" || name == end.Call.Name {
			return true
		}
	}
	return false
}

func judgeEndedWatch(e *judge.Evidence, life *history.Life, end *trace.Event) {
	h := e.History()
	idleSince, idle := watcherIdleSince(h, life, end)
	// After a long outage, its own back-off may be as long.
	due := idleSince + watchPatience + min(idleSince-end.At, e.Rules.Deadline)
	expired, verb := end.Type == trace.Response || watchExpired(end), "closed"
	if expired {
		verb = "expired"
	}
	story := []*trace.Event{h.Sent(end), lastFaultBefore(h, end), end}
	if exit := life.Ended; exit != nil && exit.At < due {
		gaveUp := exit.Fields["code"] != "0" && idleSince > end.At
		if h.Role(life.Process) == trace.RoleClient && exit.Name == trace.ProcessExited && exit.Fields["stopped"] != "true" &&
			!gaveUp && end.Call.Resource == "pods" && end.Call.Name != "" && watchStillNeeded(h, end, exit.Seq) {
			e.Judge(expired, "exit "+history.Where(end.Call), append(story, exit),
				"%s exited when its watch %s, while %s was still running", h.Who(life.Process), verb, end.Call.Ref)
		}
		return
	}
	seq, _ := slices.BinarySearchFunc(h.Events, due, func(event *trace.Event, at time.Duration) int { return int(min(1, max(-1, event.At-at))) })
	if !watchStillNeeded(h, end, seq) || e.Await(due) || !idle || steppedDown(h, life, due) {
		return
	}
	e.Violate(history.Where(end.Call), story, "%s did not watch %s again after the watch %s", h.Who(life.Process), end.Call.Ref, verb)
}

// steppedDown reports whether a process once held a lease and had stopped renewing it
// by then. A replica that no longer leads rightly stops its informers.
func steppedDown(h *history.History, life *history.Life, by time.Duration) bool {
	for _, write := range slices.Backward(h.All(trace.Write)) {
		if write.Change.Resource == "leases" && write.At <= by && h.LifeOf(write) == life {
			return by-write.At > watchPatience/2
		}
	}
	return false
}

// watcherIdleSince returns the last time at which a pause or a failed or slow read
// kept the process from watching again. idle is false if one still does.
func watcherIdleSince(h *history.History, life *history.Life, end *trace.Event) (since time.Duration, idle bool) {
	since, idle = end.At, true
	for _, event := range life.Events {
		if event.Name == trace.ProcessPaused || event.Name == trace.ProcessResumed {
			since, idle = max(since, event.At), event.Name == trace.ProcessResumed
		}
	}
	for _, x := range h.Exchanges {
		if x.Process != life.Process || x.Mutates() || x.Resource == "leases" || x.Response != nil && x.Response.Seq <= end.Seq || h.LifeOf(x.Request) != life {
			continue
		}
		switch {
		case x.Response == nil:
			idle = idle && h.Duration()-x.Request.At < time.Second && x.Verb != "watch"
		case x.Failed() || x.Response.At-x.Request.At > time.Second:
			since = max(since, x.Response.At+x.Response.Reply.RetryAfter)
		}
	}
	return since, idle
}

// watchStillNeeded reports whether a watch had anything left to see at position seq.
func watchStillNeeded(h *history.History, end *trace.Event, seq int) bool {
	call := end.Call
	if call.Name != "" {
		o := h.Named(call.Ref, end.Seq)
		return o != nil && o.Active(seq)
	}
	selector, err := labels.Parse(history.Param(call, "labelSelector"))
	if err != nil || selector.Empty() && (call.Namespace == "" || call.Source == "") {
		return true
	}
	return slices.ContainsFunc(h.Objects, func(o *history.Object) bool {
		return history.Collection(o.Ref) == history.Collection(call.Ref) && (call.Namespace == "" || o.Namespace == call.Namespace) &&
			o.Active(seq) && selector.Matches(labels.Set(o.At(seq).GetLabels()))
	})
}
