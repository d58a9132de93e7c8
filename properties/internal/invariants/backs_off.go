package invariants

import (
	"net/http"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/watch"

	"github.com/squall/squall/internal/history"
	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/sim/trace"
)

const (
	// So many failures over so long show a rate; many more show it sooner.
	stormAttempts, stormSpan         = 6, 50 * time.Second
	stormManyAttempts, stormManySpan = 50, time.Second
	// A fixed delay longer than this is a slow poll, whatever it is for.
	stormSlowestGap = 20 * time.Second
	// A fixed delay shorter than this cannot be meant as politeness.
	stormTightGap = 900 * time.Millisecond
)

// retryAttempt is one try at a request. All the pages of a list are one try.
type retryAttempt struct {
	request *trace.Event
	// failure is nil for a try that worked or is still open.
	failure *trace.Event
	// prompted is set if something other than the last failure explains the try.
	prompted bool
}

func checkBacksOff(e *judge.Evidence) {
	h := e.History()
	if loop := hotLoop(h); loop != nil && hotLoopFails(h, loop) {
		e.Violate(history.Where(loop.Call), []*trace.Event{e.LastFault(), h.Sent(loop), loop},
			"%s repeated a failing request, %s, in a tight loop", h.Who(loop.Process), loop.Call)
		return
	}
	if !slices.ContainsFunc(h.Exchanges, (*history.Exchange).Failed) && !slices.ContainsFunc(h.All(trace.WatchEnd), watchExpired) {
		return
	}
	for _, attempts := range retryAttempts(h) {
		start := 0
		for i := 0; i <= len(attempts); i++ {
			if i == len(attempts) || attempts[i].failure == nil || attempts[i].prompted {
				judgeFailureStreak(e, attempts[start:i], attempts)
				if start = i; i < len(attempts) && attempts[i].failure == nil {
					start++
				}
			}
		}
	}
}

func watchExpired(end *trace.Event) bool { return end.Name == trace.WatchExpired }

// hotLoop returns the event with which a repeated request cut the run short, or nil.
func hotLoop(h *history.History) *trace.Event {
	if busy := h.Last(trace.Busy); busy != nil && busy.Name == trace.BusyHotLoop && busy.Call != nil {
		return busy
	}
	return nil
}

func hotLoopFails(h *history.History, loop *trace.Event) bool {
	for _, response := range slices.Backward(h.All(trace.Response)) {
		if call := response.Call; call.Process == loop.Call.Process && call.Verb == loop.Call.Verb && call.Ref == loop.Call.Ref {
			return !response.Reply.OK()
		}
	}
	return false
}

// retryAttempts returns the tries at each of the operators' requests.
func retryAttempts(h *history.History) [][]retryAttempt {
	var all [][]retryAttempt
	index := map[history.RequestIdentity]int{}
	news := map[string]int{} // each process's last delivery of another writer's change
	for _, event := range h.Events {
		if event.Call == nil || event.Type == trace.Write || event.Call.Resource == "" || history.Bookkeeping(event.Call.Ref) || !h.IsOperator(event.Process) {
			continue
		}
		switch event.Type {
		case trace.Delivery:
			if write := h.WriteOf(event.Change.Version); event.Change.Type != watch.Bookmark && write != nil && write.Process != event.Process {
				news[event.Process] = event.Seq
			}
		case trace.Request:
			if history.Param(event.Call, "continue") != "" {
				continue
			}
			identity := history.IdentifyRequest(event)
			i, known := index[identity]
			if !known {
				i, index[identity], all = len(all), len(all), append(all, nil)
			}
			all[i] = append(all[i], retryAttempt{request: event, prompted: known && retryPrompted(all[i][len(all[i])-1], event, news[event.Process])})
		case trace.Response, trace.WatchEnd:
			if i, known := index[history.IdentifyRequest(event)]; known && endsInFailure(h, event) {
				all[i][len(all[i])-1].failure = event
			}
		}
	}
	return all
}

func endsInFailure(h *history.History, event *trace.Event) bool {
	x := h.Exchange(event.Call)
	if event.Type == trace.WatchEnd {
		return x != nil && watchExpired(event) && event.At-x.Request.At < time.Second
	}
	return x != nil && x.Failed()
}

func retryPrompted(previous retryAttempt, request *trace.Event, news int) bool {
	if request.Call.Reconcile != previous.request.Call.Reconcile && news > previous.request.Seq {
		return true
	}
	if previous.failure == nil || previous.failure.Reply == nil {
		return false
	}
	pace := previous.failure.Reply.RetryAfter
	if previous.failure.Reply.Code == 0 && !request.Call.Mutates() {
		pace = time.Second // client-go repeats a read on a broken connection at this pace.
	}
	return pace > 0 && request.At-previous.failure.At >= pace-retryHintSlack
}

func judgeFailureStreak(e *judge.Evidence, streak, all []retryAttempt) {
	if len(streak) < 2 {
		return
	}
	e.Judged()
	if streak[0].request.Call.Reconcile != streak[len(streak)-1].request.Call.Reconcile {
		// The queue spaces out reconciles, however many tries each makes.
		streak = slices.CompactFunc(slices.Clone(streak), func(a, b retryAttempt) bool {
			return a.request.Call.Reconcile == b.request.Call.Reconcile && a.request.Call.Reconcile != 0
		})
	}
	gap, flat := flatRetryGap(streak)
	if !flat || gap > stormSlowestGap || pollsEvery(all, gap) {
		return
	}
	h, first, last := e.History(), streak[0], streak[len(streak)-1]
	call := last.request.Call
	wholeList := call.Verb == "list" && call.Name == "" && history.Param(call, "labelSelector") == ""
	certain := gap < stormTightGap || wholeList
	if call.Source == "" {
		certain = e.Rules.IsStrict(call)
	}
	e.Judge(certain, history.Where(call), []*trace.Event{first.request, first.failure, streak[1].request, streak[1].failure, last.request},
		"%s tried %s %d times in %s without slowing down, though it failed each time (%s)",
		h.Who(call.Process), call, len(streak), roughly(last.request.At-first.request.At), describeFailure(last.failure))
}

func describeFailure(failure *trace.Event) string {
	switch {
	case failure.Reply == nil:
		return http.StatusText(http.StatusGone)
	case failure.Reply.Code == 0:
		return "no answer"
	default:
		return http.StatusText(failure.Reply.Code)
	}
}

// flatRetryGap returns the mean wait between late tries, and whether the streak is
// long enough to show that it has not grown since the first ones.
func flatRetryGap(streak []retryAttempt) (time.Duration, bool) {
	n := len(streak)
	span := streak[n-1].request.At - streak[0].request.At
	if (n < stormAttempts || span < stormSpan) && (n < stormManyAttempts || span < stormManySpan) {
		return 0, false
	}
	meanWait := func(from, to int) time.Duration {
		var sum time.Duration
		for i := from; i < to; i++ {
			sum += max(0, streak[i+1].request.At-streak[i].failure.At)
		}
		return sum / time.Duration(to-from)
	}
	early, late := meanWait(0, 2), meanWait(n/2, n-1)
	// The time that the server took to fail paces the tries too.
	period := (streak[n-1].request.At - streak[n/2].request.At) / time.Duration(n-1-n/2)
	if late < stormTightGap {
		return period, late <= early*3/2 || n >= 4*stormManyAttempts
	}
	return late, late <= early*3/2
}

// pollsEvery reports whether the request is also sent at about that pace when it works.
func pollsEvery(all []retryAttempt, gap time.Duration) bool {
	polls := 0
	for i := 1; i < len(all); i++ {
		if wait := all[i].request.At - all[i-1].request.At; all[i-1].failure == nil && wait >= gap/2 && wait <= 2*gap {
			polls++
		}
	}
	return polls >= 2
}
