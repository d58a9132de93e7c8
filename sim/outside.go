package sim

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"strconv"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/controller"

	"github.com/squall/squall/sim/internal/callsite"
	"github.com/squall/squall/sim/internal/network"
	"github.com/squall/squall/sim/internal/outside"
	"github.com/squall/squall/sim/trace"
)

// Calls notes the line that sends a request, which the stub's end of a connection cannot see.
func (t tenant) Calls(request *http.Request) {
	t.callers.Store(callerKey(request.URL.Hostname(), request), callsite.Caller())
}

func callerKey(host string, request *http.Request) string {
	return request.Method + " " + host + request.URL.RequestURI()
}

// relay makes each request on one connection to a stub a call in the trace, which faults can hit.
func (p *Process) relay(dialled context.Context, address string) network.Relay {
	host, _, _ := net.SplitHostPort(address) // A bad address reaches no stub.
	reconcile := controller.ReconcileIDFromContext(dialled)
	return func(stub http.Handler, w http.ResponseWriter, r *http.Request) {
		body, err := readBody(r)
		if err != nil {
			panic(http.ErrAbortHandler)
		}
		r.Body = io.NopCloser(bytes.NewReader(body))
		x := &outsideCall{
			exchange: exchange{process: p, http: r}, host: host, content: outside.Request{Request: r.Clone(r.Context()), Content: body},
			sent: make(chan struct{}), arrived: make(chan struct{}), answered: make(chan struct{}),
		}
		// A connection that is kept goes on to serve other reconciles.
		x.reconcile, reconcile = reconcile, types.UID("")
		if site, known := p.callers.Load(callerKey(host, r)); known {
			x.site = site.(callsite.Site)
		}
		x.relay(stub, w)
	}
}

// outsideCall is one request on its way to a stub and back. The driver closes each channel in turn.
type outsideCall struct {
	exchange
	host                    string
	content                 outside.Request
	sent, arrived, answered chan struct{}
}

func (x *outsideCall) replaced() bool { return x.fault.Status != nil || x.fault.Drop }

// relay runs on the stub's goroutine. It breaks the connection by a panic, as net/http asks.
func (x *outsideCall) relay(stub http.Handler, w http.ResponseWriter) {
	p := x.process
	defer context.AfterFunc(x.http.Context(), func() { p.post(x.abandon) })()
	p.post(func() { p.whenRunning(x.send) })
	// Once it is sent, a request arrives even if its sender has died or given up.
	if !x.await(x.sent, x.http.Context().Done()) || !x.await(x.arrived, nil) {
		panic(http.ErrAbortHandler)
	}
	heard := false
	comeBack := func(reply *network.Reply) bool {
		p.world.inbox.post(noProcess, func() { x.served(reply) })
		heard = x.await(x.answered, x.http.Context().Done())
		return heard && !x.replaced()
	}
	reply := network.NewReply(w, comeBack)
	if x.replaced() && !x.fault.Commit {
		comeBack(nil)
	} else {
		x.handle(stub, reply)
	}
	if !heard || x.fault.Drop {
		panic(http.ErrAbortHandler)
	}
	if status := x.fault.Status; status != nil {
		if seconds := x.hint(); seconds > 0 {
			w.Header().Set("Retry-After", strconv.Itoa(seconds))
		}
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(int(status.Code))
		_ = json.NewEncoder(w).Encode(map[string]string{"message": http.StatusText(int(status.Code))}) // the caller may have hung up
	}
}

// handle keeps a stub's panic from being blamed on the operator.
func (x *outsideCall) handle(stub http.Handler, reply *network.Reply) {
	defer func() {
		if r := recover(); r != nil {
			if r != any(http.ErrAbortHandler) {
				x.process.lacks(fmt.Sprintf("%s, whose stub panicked: %v", x.call, r))
			}
			x.process.post(x.hangUp)
			panic(http.ErrAbortHandler)
		}
	}()
	stub.ServeHTTP(reply, x.http)
	reply.Release()
}

func (x *outsideCall) await(step, giveUp <-chan struct{}) bool {
	select {
	case <-step:
	case <-giveUp:
	case <-x.process.world.network.Closed():
	}
	select {
	case <-step:
		return true
	default:
		return false
	}
}

// hint is the fault's, wherever it would be in an answer of the API server. Others know only the header.
func (x *outsideCall) hint() int {
	if details := x.fault.Status.Details; details != nil {
		return max(x.fault.RetryAfterSeconds, int(details.RetryAfterSeconds))
	}
	return x.fault.RetryAfterSeconds
}

// The rest runs on the driver.

func (x *outsideCall) send() {
	if x.finished || x.process.dead {
		return
	}
	w := x.process.world
	x.call = w.outside.Call(x.host, x.content)
	w.wire.calls++
	x.call.ID, x.call.Process, x.call.Reconcile = w.wire.calls, x.process.name, w.wire.reconcileNumber(x.reconcile)
	x.call.Source, x.call.Function = x.site.Line, x.site.Function
	w.record(x.event(trace.Request))
	x.meetFaults()
	close(x.sent)
	w.after(x.process.latency("request", x.host)+x.fault.Delay, func() {
		if x.fault.Before != nil {
			x.fault.Before()
		}
		close(x.arrived)
	})
}

// served is given nil if a fault kept the request from the stub.
func (x *outsideCall) served(reply *network.Reply) {
	w, seen := x.process.world, &trace.Reply{}
	if reply != nil {
		seconds, _ := strconv.Atoi(reply.Header().Get("Retry-After")) // A date is no hint that can be judged.
		seen.Code, seen.RetryAfter = reply.Code, time.Duration(seconds)*time.Second
		if x.call.Mutates() {
			event := x.event(trace.Handled)
			event.Effect = w.outside.Effect(x.host, x.content, reply.Code, reply.Header(), reply.Body.Bytes())
			w.record(event)
		}
	}
	if x.fault.Drop {
		seen = &trace.Reply{Message: errConnectionReset.Error()}
	} else if x.fault.Status != nil {
		seen = &trace.Reply{Code: int(x.fault.Status.Code), RetryAfter: time.Duration(x.hint()) * time.Second}
	}
	if x.fault.Served != nil {
		x.fault.Served()
	}
	w.after(x.process.latency("request", x.host), func() {
		x.process.whenRunning(func() {
			if !x.finished && !x.process.dead {
				x.finish(seen)
				close(x.answered)
			}
		})
	})
}

func (x *outsideCall) hangUp() {
	if !x.finished {
		x.finish(&trace.Reply{Message: errConnectionReset.Error()})
	}
}
