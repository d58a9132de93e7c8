// Package tracetest builds traces by hand, for the tests of invariants.
package tracetest

import (
	"fmt"
	"net/http"
	"strconv"
	"time"

	"k8s.io/apimachinery/pkg/watch"

	"github.com/squall/squall/sim/trace"
)

// Operator is the process that [New] starts.
const Operator = "operator"

// Builder appends events to a trace. Time passes only in [Builder.Wait].
type Builder struct {
	// Source and Reconcile are given to the calls that follow.
	Source    string
	Reconcile int

	trace    *trace.Trace
	now      time.Duration
	lives    map[string]int
	calls    int
	revision int64
}

// New begins the workload phase, with one operator running.
func New() *Builder {
	b := &Builder{
		Source: "controller/reconcile.go:10",
		trace:  &trace.Trace{Start: time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC)},
		lives:  map[string]int{},
	}
	b.Add(trace.Event{Type: trace.Phase, Name: trace.PhaseWorkload})
	b.Start(Operator, trace.RoleOperator)
	return b
}

// Trace returns the trace, with a note to mark the present time if no event does.
func (b *Builder) Trace() *trace.Trace {
	if b.trace.Duration() < b.now {
		b.Add(trace.Event{Type: trace.Note})
	}
	return b.trace
}

// Add appends any event, filling in its time and its process's life.
func (b *Builder) Add(e trace.Event) *trace.Event {
	e.At, e.Life = b.now, b.lives[e.Process]
	b.trace.Append(&e)
	return &e
}

// Wait lets time pass.
func (b *Builder) Wait(d time.Duration) { b.now += d }

// Heal begins the heal phase.
func (b *Builder) Heal() { b.Add(trace.Event{Type: trace.Phase, Name: trace.PhaseHeal}) }

// Settle records a sample of [Operator] with these probes, and that the world settled.
func (b *Builder) Settle(probes ...trace.Probe) {
	b.Add(trace.Event{Type: trace.Sample, Process: Operator, Probes: probes})
	b.Add(trace.Event{Type: trace.Settled})
}

// Step records a step of the workload.
func (b *Builder) Step(name string) {
	b.Add(trace.Event{Type: trace.Step, Process: trace.User, Name: name})
}

// Fault records a fault firing. ref may be zero.
func (b *Builder) Fault(family, kind string, ref trace.Ref) {
	b.Add(trace.Event{Type: trace.Fault, Name: kind, Ref: ref, Fields: map[string]string{"family": family}})
}

// Fact records a program's statement. fields alternates keys and values.
func (b *Builder) Fact(process, name string, ref trace.Ref, fields ...string) {
	b.Add(trace.Event{Type: trace.Fact, Process: process, Name: name, Ref: ref, Fields: pairs(fields)})
}

// Start begins a new life of a process. Operators are replicas of one another.
func (b *Builder) Start(process string, role trace.Role) {
	b.lives[process]++
	fields := map[string]string{"role": string(role)}
	if role == trace.RoleOperator {
		fields["group"] = Operator
	}
	b.Add(trace.Event{Type: trace.Process, Process: process, Name: trace.ProcessStarted, Fields: fields})
}

// Process records a change in a process's life, such as [trace.ProcessKilled].
func (b *Builder) Process(process, name string) {
	b.Add(trace.Event{Type: trace.Process, Process: process, Name: name})
}

// Exit records a process returning by itself.
func (b *Builder) Exit(process string, code int, message string) {
	b.Add(trace.Event{Type: trace.Process, Process: process, Name: trace.ProcessExited, Message: message, Fields: map[string]string{"code": strconv.Itoa(code)}})
}

// Send records a request. Its process is [Operator] unless it names another.
func (b *Builder) Send(call trace.Call) *trace.Call {
	b.calls++
	call.ID, call.Source, call.Reconcile = b.calls, b.Source, b.Reconcile
	if call.Process == "" {
		call.Process = Operator
	}
	b.Add(trace.Event{Type: trace.Request, Process: call.Process, Call: &call})
	return &call
}

// Answer records the reply to a request.
func (b *Builder) Answer(call *trace.Call, reply trace.Reply) {
	b.Add(trace.Event{Type: trace.Response, Process: call.Process, Call: call, Reply: &reply})
}

// Call records a request and its reply.
func (b *Builder) Call(call trace.Call, reply trace.Reply) *trace.Call {
	sent := b.Send(call)
	b.Answer(sent, reply)
	return sent
}

// Watch opens a watch.
func (b *Builder) Watch(process string, ref trace.Ref) *trace.Call {
	return b.Call(trace.Call{Process: process, Verb: "watch", Ref: ref}, trace.Reply{Code: http.StatusOK})
}

// Deliver records a write reaching a watch.
func (b *Builder) Deliver(watching *trace.Call, write *trace.Event) {
	b.Add(trace.Event{Type: trace.Delivery, Process: watching.Process, Call: watching, Change: &trace.Change{Type: write.Change.Type, Version: write.Change.Version}})
}

// EndWatch ends a watch as [trace.WatchClosed] and so on.
func (b *Builder) EndWatch(watching *trace.Call, how string) {
	b.Add(trace.Event{Type: trace.WatchEnd, Process: watching.Process, Call: watching, Name: how})
}

// Put creates or updates an object and returns the write. It sets the object's UID
// and keeps a copy, so that the test can change the object and put it again. A
// process's write comes with its request and reply.
func (b *Builder) Put(writer string, object trace.Object) *trace.Event {
	verb := "update"
	if b.trace.Live()[RefOf(object)] == nil {
		verb = "create"
	}
	return b.request(writer, verb, object)
}

// Delete removes an object at once or, if it has finalizers, marks it as deleted.
// [Builder.Put] removes a marked object that has no finalizers left.
func (b *Builder) Delete(writer string, object trace.Object) *trace.Event {
	return b.request(writer, "delete", object)
}

func (b *Builder) request(writer, verb string, object trace.Object) *trace.Event {
	if b.trace.Role(writer) == "" {
		return b.commit(writer, nil, verb, object)
	}
	call := trace.Call{Process: writer, Verb: verb, Ref: RefOf(object), Labels: object.GetLabels()}
	if verb == "update" {
		call.Body = fmt.Appendf(nil, `{"metadata":{"resourceVersion":%q}}`, object.GetResourceVersion())
	}
	sent := b.Send(call)
	write := b.Commit(sent, object)
	b.Answer(sent, trace.Reply{Code: http.StatusOK, Objects: []trace.Version{write.Change.Version}})
	return write
}

// Commit records the write that a request made, and no reply.
func (b *Builder) Commit(call *trace.Call, object trace.Object) *trace.Event {
	return b.commit(call.Process, call, call.Verb, object)
}

func (b *Builder) commit(writer string, call *trace.Call, verb string, object trace.Object) *trace.Event {
	b.revision++
	ref := RefOf(object)
	change := &trace.Change{Type: watch.Modified, Previous: b.trace.Live()[ref]}
	if change.Previous == nil {
		change.Type = watch.Added
		born(object, b.revision)
	}
	if verb == "delete" {
		mark(object, b.trace.Start.Add(b.now))
	}
	if object.GetDeletionTimestamp() != nil && len(object.GetFinalizers()) == 0 {
		change.Type = watch.Deleted
	}
	object.SetResourceVersion(strconv.FormatInt(b.revision, 10))
	change.Version = trace.Version{Ref: ref, UID: object.GetUID(), Revision: b.revision}
	change.Object = object.DeepCopyObject().(trace.Object)
	return b.Add(trace.Event{Type: trace.Write, Process: writer, Call: call, Change: change})
}

func pairs(keysAndValues []string) map[string]string {
	m := map[string]string{}
	for i := 0; i+1 < len(keysAndValues); i += 2 {
		m[keysAndValues[i]] = keysAndValues[i+1]
	}
	return m
}
