package history

import (
	"strconv"
	"time"

	"k8s.io/apimachinery/pkg/watch"

	"github.com/squall/squall/sim/trace"
)

// RequestIdentity is equal for a request and its resends.
type RequestIdentity struct {
	process                     string
	life                        int
	verb, subresource, selector string
	ref                         trace.Ref
}

// IdentifyRequest takes any event of the exchange.
func IdentifyRequest(e *trace.Event) RequestIdentity {
	call := e.Call
	selector := Param(call, "labelSelector")
	if call.Outside != nil {
		selector = strconv.Itoa(call.Outside.Content)
	}
	return RequestIdentity{e.Process, e.Life, call.Verb, call.Subresource, selector, call.Ref}
}

// LongestHoldUp is the longest that a program waited for a reply, an event, a retry,
// or its own return from a pause or a crash.
func (h *History) LongestHoldUp() time.Duration {
	var longest time.Duration
	failingSince := map[RequestIdentity]time.Duration{}
	for _, x := range h.Exchanges {
		if x.Response == nil || x.Response.At-x.Request.At <= longest && len(failingSince) == 0 && !x.Failed() {
			continue
		}
		identity := IdentifyRequest(x.Request)
		since, failing := failingSince[identity]
		if !failing {
			since = x.Request.At
		}
		longest = max(longest, x.Response.At+x.Response.Reply.RetryAfter-since)
		if delete(failingSince, identity); x.Failed() {
			failingSince[identity] = since
		}
	}
	for _, delivery := range h.All(trace.Delivery) {
		write, opened := h.WriteOf(delivery.Change.Version), h.Sent(delivery)
		if write != nil && delivery.Change.Type != watch.Bookmark {
			longest = max(longest, delivery.At-max(write.At, opened.At))
		}
	}
	away := map[string]time.Duration{}
	for _, event := range h.All(trace.Process) {
		since, wasAway := away[event.Process]
		delete(away, event.Process)
		switch {
		case event.Name != trace.ProcessStarted && event.Name != trace.ProcessResumed:
			away[event.Process] = event.At
		case wasAway && h.IsOperator(event.Process):
			longest = max(longest, event.At-since)
		}
	}
	return longest
}
