package sim

import (
	"net/http"
	"strconv"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/squall/squall/internal/history"
	"github.com/squall/squall/internal/levers"
	"github.com/squall/squall/sim/internal/apiserver"
	"github.com/squall/squall/sim/internal/callsite"
	"github.com/squall/squall/sim/trace"
)

// Each leg of a request, and each watch event, takes this long. At zero, event
// names would collide and loops on timestamps would hide.
const (
	shortestLeg = 300 * time.Microsecond
	longestLeg  = 2500 * time.Microsecond
)

// wire is the state of the traffic between processes and the API server.
type wire struct {
	calls      int
	reconciles map[types.UID]int
	// serving is the exchange that the API server is handling.
	serving *exchange
	streams []*stream
}

// latency is that of one leg of some traffic between a process and a resource or an address.
func (p *Process) latency(traffic, with string) time.Duration {
	return shortestLeg + time.Duration(p.world.random.Of(traffic, p.name, with).Int64N(int64(longestLeg-shortestLeg)))
}

func (w *wire) reconcileNumber(id types.UID) int {
	if id == "" {
		return 0
	}
	if w.reconciles == nil {
		w.reconciles = map[types.UID]int{}
	}
	if w.reconciles[id] == 0 {
		w.reconciles[id] = len(w.reconciles) + 1
	}
	return w.reconciles[id]
}

// exchange is one request on its way to the server and back. Its methods run on the driver.
type exchange struct {
	process   *Process
	http      *http.Request
	body      []byte
	site      callsite.Site
	reconcile types.UID
	outcome   chan outcome

	request  *apiserver.Request
	call     *trace.Call
	fault    levers.Interference
	stream   *stream
	finished bool
}

type outcome struct {
	response *http.Response
	err      error
}

func (x *exchange) event(typ trace.Type) *trace.Event {
	event := x.process.event(typ, "")
	event.Call = x.call
	return event
}

func (x *exchange) send() {
	if x.finished || x.process.dead {
		return
	}
	w := x.process.world
	x.request = w.server.Parse(x.http, x.body)
	x.request.Actor, x.request.Account = x.process.name, x.process.account
	if x.process.requested = true; x.process.mainKey != "" {
		workingMains[x.process.mainKey] = true
	}
	if x.process.account != "" && x.http.Header.Get("Impersonate-User") != "" {
		w.unmodelled("impersonation, where roles are enforced")
	}
	w.wire.calls++
	x.call = &trace.Call{
		ID: w.wire.calls, Process: x.process.name, Verb: x.request.Verb, Ref: x.request.Ref,
		Subresource: x.request.Subresource, Query: x.http.URL.RawQuery, Labels: x.request.Labels,
		Body: x.body, Reconcile: w.wire.reconcileNumber(x.reconcile), Source: x.site.Line, Function: x.site.Function,
	}
	if len(x.body) > 0 {
		x.call.ContentType = x.http.Header.Get("Content-Type")
	}
	w.record(x.event(trace.Request))
	if !x.call.Mutates() {
		w.cluster.Demand(x.call.Ref)
	}
	if x.meetFaults(); x.fault.Delay > time.Minute && !history.Bookkeeping(x.call.Ref) {
		w.activity.heldUntil = max(w.activity.heldUntil, w.elapsed()+x.fault.Delay)
	}
	w.after(x.process.latency("request", x.call.Resource)+x.fault.Delay, x.serve)
}

func (x *exchange) meetFaults() {
	for _, intercept := range x.process.world.hooks.interceptors {
		if fault := intercept(x.call); fault != nil {
			x.fault = *fault
			break
		}
	}
}

// serve runs even if the sender has died or given up: the request is on its way.
func (x *exchange) serve() {
	w := x.process.world
	if x.fault.Before != nil {
		x.fault.Before()
	}
	var reply *apiserver.Response
	var source *feed
	replaced := x.fault.Status != nil || x.fault.Drop
	if !replaced || x.fault.Commit {
		x.request.AsOf = x.fault.AsOf
		outer := w.wire.serving
		w.wire.serving = x
		reply, source = w.server.serve(x.request, x.http, x.body)
		w.wire.serving = outer
	}
	if source != nil {
		if replaced || x.finished || x.process.dead {
			source.Close()
		} else {
			x.stream = openStream(x, source)
		}
	}
	if x.call.Subresource == "exec" && reply != nil && reply.Code == http.StatusOK {
		x.startExec(reply, replaced)
	}
	if replaced {
		reply, x.request.Denied = x.replacement(), nil
	}
	if x.call.Resource != "leases" { // Renewals never pile up: see foldIdleTime.
		if w.weigh(len(x.body)); reply != nil && x.call.Mutates() {
			w.weigh(len(reply.Body)) // about the size of the state that was stored
		}
	}
	if x.fault.Served != nil {
		x.fault.Served()
	}
	w.after(x.process.latency("request", x.call.Resource), func() { x.process.whenRunning(func() { x.answer(reply) }) })
}

// replacement is the fault's reply, or nil for a broken connection.
func (x *exchange) replacement() *apiserver.Response {
	if x.fault.Drop {
		return nil
	}
	reply := x.process.world.server.Refuse(x.request, x.fault.Status)
	if x.fault.PlainText {
		reply.Header.Set("Content-Type", "text/plain; charset=utf-8")
		reply.Body = []byte(x.fault.Status.Message + "\n")
	}
	if x.fault.RetryAfterSeconds > 0 {
		reply.Header.Set("Retry-After", strconv.Itoa(x.fault.RetryAfterSeconds))
	}
	return reply
}

func (x *exchange) answer(reply *apiserver.Response) {
	if x.finished || x.process.dead {
		return
	}
	if reply == nil {
		x.finish(&trace.Reply{Message: errConnectionReset.Error()})
		x.outcome <- outcome{err: errConnectionReset}
		return
	}
	seen := &trace.Reply{Code: reply.Code, RetryAfter: retryHint(reply), Revision: reply.Revision, Objects: reply.Objects, Denied: x.request.Denied}
	if reply.Status != nil {
		seen.Reason, seen.Message = reply.Status.Reason, reply.Status.Message
	}
	x.finish(seen)
	response := httpResponse(x.http, reply)
	if x.stream != nil {
		response.Body, response.ContentLength = x.stream.connect(), -1
	}
	x.outcome <- outcome{response: response}
}

// abandon is the sender giving up, by its own timeout or cancellation.
func (x *exchange) abandon() {
	if !x.finished && x.call != nil {
		x.finish(&trace.Reply{Message: x.http.Context().Err().Error()})
	}
	x.finished = true
	if x.stream != nil {
		x.stream.end(trace.WatchStopped, errConnectionReset)
	}
}

func (x *exchange) finish(reply *trace.Reply) {
	x.finished, reply.Fault = true, x.fault.Fault
	event := x.event(trace.Response)
	event.Reply = reply
	x.process.world.record(event)
}
