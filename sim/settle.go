package sim

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/squall/squall/internal/history"
	"github.com/squall/squall/sim/trace"
)

const (
	settleLimit = 30 * time.Minute
	// longestBackOff is controller-runtime's, which a retry after errors may wait.
	longestBackOff = 1000 * time.Second

	hotWindow = 2 * time.Minute
	hotWrites = 1000
	hotReads  = 5000
)

// Settle runs the world until nothing is left but periodic work: resyncs, lease
// renewals and requeues that change nothing. It takes the place of Eventually. If
// that has not happened in 30 virtual minutes, the error says what is still busy.
//
// An operator's timers cannot be seen, so Settle goes by silence: [Options.Quiet]
// with no change, or longer while a failed request may yet be retried. Use
// [World.Advance] to reach work that is due later than that.
func (w *World) Settle() error { return w.settleWithin(settleLimit) }

// settling holds back the periodic work of the cluster that was asked for since it began.
type settling struct {
	since time.Duration
	held  []func()
}

func (w *World) settleWithin(limit time.Duration) error {
	begin := w.elapsed()
	// Rest takes a quiet period to show, which a short limit must not cut off.
	limit = max(limit, 2*w.options.quiet())
	deadline := begin + limit
	w.settling = &settling{since: begin}
	defer func() {
		for _, run := range w.settling.held {
			w.after(0, run)
		}
		w.settling = nil
	}()
	for !w.cutShort {
		calm := w.activity.calmAt(begin, w.options.quiet())
		if due, ok := w.chores.Next(); ok && due < deadline {
			calm = max(calm, due+1)
		}
		if w.elapsed() >= calm {
			w.sample()
			w.record(&trace.Event{Type: trace.Settled})
			return nil
		}
		if w.elapsed() >= deadline {
			message := fmt.Sprintf("still busy after %v: %s", limit, w.busyWith())
			w.sample()
			w.record(&trace.Event{Type: trace.Busy, Message: message})
			return errors.New(message)
		}
		w.runUntil(min(calm, deadline), nil)
	}
	return errors.New(strings.Join(w.trace.Inconclusive(), "; "))
}

// busyWith names the last few distinct things that counted as activity.
func (w *World) busyWith() string {
	var things []string
	for _, event := range slices.Backward(w.trace.Events) {
		if len(things) == 3 || w.elapsed()-event.At > longestBackOff {
			break
		}
		if thing := describeActivity(event); isActivity(event) && !slices.Contains(things, thing) {
			things = append(things, thing)
		}
	}
	if len(things) == 0 {
		return "the cluster has work pending"
	}
	return strings.Join(things, "; ")
}

func describeActivity(event *trace.Event) string {
	switch event.Type {
	case trace.Write:
		return fmt.Sprintf("%s writes %s", event.Process, event.Change.Ref)
	case trace.Response:
		return fmt.Sprintf("%s gets %d for %s", event.Process, event.Reply.Code, event.Call)
	default:
		return strings.TrimSpace(fmt.Sprintf("%s %s", event.Process, event.Name))
	}
}

func isActivity(event *trace.Event) bool {
	switch event.Type {
	case trace.Write:
		return !history.Bookkeeping(event.Change.Ref)
	case trace.Response:
		return troubled(event.Reply) && !history.Bookkeeping(event.Call.Ref)
	case trace.Process, trace.Fact:
		return true
	default:
		return false
	}
}

// troubled leaves out NotFound and AlreadyExists, which are how idle reconciles
// learn that there is nothing to do.
func troubled(reply *trace.Reply) bool {
	return reply.Code == 0 || reply.Code >= 500 || reply.Code == http.StatusTooManyRequests ||
		reply.Code == http.StatusForbidden || reply.Reason == metav1.StatusReasonConflict
}

// activity follows the trace to tell when the world is calm, and when it is in a hot loop.
type activity struct {
	last time.Duration
	// heldUntil is when a request arrives that is delayed for so long that its sender would seem at rest.
	heldUntil time.Duration
	failing   map[callKey]streak
	// repeats counts the calls of the current window.
	repeats     map[callKey]int
	windowStart time.Duration
}

type callKey struct {
	process, verb, subresource string
	ref                        trace.Ref
}

// streak is a call that has failed since one time, and may be retried until another.
type streak struct{ since, until time.Duration }

func (a *activity) observe(event *trace.Event) (hot bool) {
	active := isActivity(event)
	if active {
		a.last = event.At
	}
	if isFreshWork(event) {
		clear(a.repeats)
	}
	if event.Type != trace.Response {
		return false
	}
	if a.repeats == nil || event.At-a.windowStart > hotWindow {
		a.repeats, a.windowStart = map[callKey]int{}, event.At
	}
	key := callKey{event.Process, event.Call.Verb, event.Call.Subresource, event.Call.Ref}
	if active {
		a.failed(key, event)
	} else {
		delete(a.failing, key)
	}
	// Each of these is a new object.
	if key.verb == "create" && event.Reply.OK() {
		return false
	}
	a.repeats[key]++
	return a.repeats[key] >= hotReads || a.repeats[key] >= hotWrites && event.Call.Mutates()
}

// isFreshWork reports whether an event is a reason to send the same requests again: a
// pod was struck, or the garbage collector took a child. With a stale cache, a sound
// operator makes the child of a deleted owner over and over, and reports on it each time.
func isFreshWork(event *trace.Event) bool {
	return event.Type == trace.Fault && event.Fields["family"] == "pod" || event.Type == trace.Write && event.Process == "garbage-collector"
}

// failed expects an exponential back-off, whose next wait is about all the earlier ones together.
func (a *activity) failed(key callKey, event *trace.Event) {
	s, known := a.failing[key]
	if !known {
		s.since = event.At
	}
	s.until = event.At + min((event.At-s.since)*5/4, longestBackOff) + event.Reply.RetryAfter + time.Second
	if a.failing == nil {
		a.failing = map[callKey]streak{}
	}
	a.failing[key] = s
}

// calmAt returns when the world will count as settled if nothing more happens.
func (a *activity) calmAt(begin, quiet time.Duration) time.Duration {
	calm := max(a.last, a.heldUntil, begin) + quiet
	for key, s := range a.failing {
		if s.until+quiet < begin {
			delete(a.failing, key)
		}
		calm = max(calm, s.until)
	}
	return calm
}
