package sim

import (
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/squall/squall/internal/history"
	"github.com/squall/squall/sim/internal/agenda"
	"github.com/squall/squall/sim/internal/cluster"
	"github.com/squall/squall/sim/internal/network"
	"github.com/squall/squall/sim/internal/outside"
	"github.com/squall/squall/sim/internal/remote"
	"github.com/squall/squall/sim/internal/seeded"
	"github.com/squall/squall/sim/trace"
)

// These bound a run's memory.
const (
	// A run of 5,000 pods makes about a third of maxEvents.
	maxEvents = 1_000_000
	// maxBytes counts log lines, and the bodies of writes and of their replies. The
	// process then holds about four times as much, which is under a soak worker's default cap.
	maxBytes = 384 << 20
)

// maxObjects ends a loop of small creates in seconds, where maxEvents would take minutes.
var maxObjects = 50_000

// World is a simulated cluster and the processes around it. Use it only from the
// function given to [Run] or [Test].
type World struct {
	options Options
	trace   *trace.Trace
	random  *seeded.Streams
	server  apiServer
	// real is the same server if the backend is [Envtest], or else nil.
	real    *remote.Server
	cluster *cluster.Cluster
	client  client.Client
	applied map[trace.Ref]lastApplied

	// turn is held by the driver goroutine except while it waits. Other goroutines
	// take it only to answer discovery; all else goes through the inbox.
	turn  sync.Mutex
	inbox inbox
	// agenda has the wire, faults and restarts; chores has the cluster's own work.
	agenda, chores agenda.Agenda
	alarm          *time.Timer
	// steps lets the watchdog see progress, and bubble which goroutines are this run's.
	steps, bubble atomic.Uint64
	// inWebhook counts the webhook calls that the API server is waiting on.
	inWebhook   int
	cutShort    bool
	closed      bool
	deepSamples bool
	// bytes is how much of maxBytes is used.
	bytes int
	// logged counts log lines as they are posted: a loop that never blocks gives the driver no turn.
	logged atomic.Int64

	roster   roster
	wire     wire
	network  *network.Network
	outside  outside.Reader
	activity activity
	// settling is nil unless the world is in the middle of that.
	settling *settling
	hooks    hooks
	// folded is when idle time was last folded out of the trace.
	folded time.Duration
	// execs stand in for commands in pods, and programs for os/exec.
	execs, programs *commands
	remarks         map[string]bool
}

func newWorld(options Options) *World {
	w := &World{
		options: options,
		trace:   &trace.Trace{Seed: options.Seed},
		random:  seeded.New(options.Seed),
		applied: map[trace.Ref]lastApplied{},
		remarks: map[string]bool{},
		execs:   &commands{makers: options.Exec}, programs: &commands{makers: options.Commands},
	}
	w.network = network.New(host{w}, options.Stubs)
	return w
}

// Trace returns the record of the run so far.
func (w *World) Trace() *trace.Trace { return w.trace }

// Advance runs the world for d of virtual time.
func (w *World) Advance(d time.Duration) {
	w.runUntil(w.elapsed()+d, nil)
}

func (w *World) elapsed() time.Duration { return time.Since(w.trace.Start) }

func (w *World) after(d time.Duration, f func()) (cancel func()) {
	return w.agenda.Add(w.elapsed()+d, f)
}

func (w *World) record(event *trace.Event) {
	if w.closed {
		return
	}
	event.At = w.elapsed()
	w.trace.Append(event)
	for _, observe := range w.hooks.observers {
		observe(event)
	}
	if hot := w.activity.observe(event); hot && w.options.Backend == RealTime {
		// An outside program may mean to go fast, and holds up no virtual clock.
		w.note(event.Process + " sends " + event.Call.String() + " many times a second")
	} else if hot {
		w.cut(&trace.Event{
			Name: trace.BusyHotLoop, Process: event.Process, Life: event.Life, Call: event.Call,
			Message: event.Process + " sends " + event.Call.String() + " in a hot loop",
		})
	}
	if len(w.trace.Events) >= maxEvents {
		w.cut(&trace.Event{Name: trace.BusyOverrun, Message: "the trace reached its limit of a million events"})
	}
	if len(w.trace.Live()) > maxObjects {
		w.cut(&trace.Event{Name: trace.BusyOverrun, Message: fmt.Sprintf("the cluster reached its limit of %d objects", maxObjects)})
	}
}

// weigh counts bytes that the trace keeps beside its events.
func (w *World) weigh(bytes int) {
	if w.bytes += bytes; w.bytes > maxBytes {
		w.cut(&trace.Event{Name: trace.BusyOverrun, Message: "the trace reached its limit of 384 MiB of writes and log lines"})
	}
}

func (w *World) cut(reason *trace.Event) {
	if !w.cutShort {
		w.cutShort, reason.Type = true, trace.Busy
		w.record(reason)
	}
}

// remark records a text once.
func (w *World) remark(typ trace.Type, text string) {
	if !w.remarks[text] {
		w.remarks[text] = true
		w.record(&trace.Event{Type: typ, Message: text})
	}
}

func (w *World) unmodelled(feature string) { w.remark(trace.Unmodelled, feature) }
func (w *World) note(text string)          { w.remark(trace.Note, text) }

func (w *World) onWrite(actor string, change *trace.Change) {
	event := &trace.Event{Type: trace.Write, Process: actor, Change: change}
	if x := w.wire.serving; x != nil && x.call.Process == actor {
		event.Call, event.Life = x.call, x.process.life
	}
	if ids := w.outside.Recorded(change.Object); len(ids) > 0 && !history.Bookkeeping(change.Ref) {
		event.Fields = map[string]string{"ids": strings.Trim(fmt.Sprint(ids), "[]")}
	}
	w.record(event)
	w.network.Learn(change.Object)
	w.outside.Learn(change.Object)
	w.cluster.Observe(actor, change)
	if change.Resource == "secrets" || change.Resource == "configmaps" {
		w.refreshMounts(change.Ref)
	}
}
