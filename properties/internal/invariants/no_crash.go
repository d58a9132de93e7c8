package invariants

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/squall/squall/internal/history"
	"github.com/squall/squall/internal/text/stack"
	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/sim/trace"
)

// An operator that exits this soon after its start had not finished starting.
const operatorStartUp = time.Minute

var (
	leaseLossMessage = regexp.MustCompile(`(?i)leader ?election lost|(lost|losing) (the |its )?(leader|lease)|(leadership|lease) (was )?lost|stopped leading`)
	cacheSyncMessage = regexp.MustCompile(`(?i)caches? .*sync|sync.* caches?`)
)

func checkNoCrash(e *judge.Evidence) {
	h := e.History()
	for _, event := range h.All(trace.Process) {
		e.Judged()
		message := firstLine(event.Message)
		story := []*trace.Event{lastFaultBefore(h, event), event}
		switch {
		case event.Name == trace.ProcessPanicked && !leaseLossMessage.MatchString(message):
			e.Judge(!gaveUpStarting(h, event), crashCause(e, event), story, "%s panicked: %s", h.Who(event.Process), message)
		case event.Name == trace.ProcessStuck:
			e.Violate(crashCause(e, event), story, "%s is stuck: %s", h.Who(event.Process), cmp.Or(message, "it deadlocked or spun"))
		case event.Name == trace.ProcessExited && h.IsOperator(event.Process) && !exitExpected(h, event):
			e.Violate(crashCause(e, event), story, "%s exited by itself: %s", h.Who(event.Process), cmp.Or(message, "it gave no error"))
		}
	}
}

// crashCause is the operator's innermost function and what it said, which tells two crashes in one function apart.
func crashCause(e *judge.Evidence, crash *trace.Event) string {
	function := ""
	frames := stack.Frames(crash.Stack)
	if at := slices.IndexFunc(frames, func(frame stack.Frame) bool { return !frame.Library }); at >= 0 {
		function = frames[at].Function
	}
	return strings.TrimSpace(function + " " + crash.Name + ": " + e.Gist(crash.Message))
}

func lastFaultBefore(h *history.History, event *trace.Event) *trace.Event {
	for _, fault := range slices.Backward(h.All(trace.Fault)) {
		if fault.Seq < event.Seq {
			return fault
		}
	}
	return nil
}

// gaveUpStarting reports whether an operator panicked on purpose, as functions named OrDie do, over
// a fault that met its start. That is an exit by other means, and the next start may succeed.
func gaveUpStarting(h *history.History, crash *trace.Event) bool {
	life, fault := h.LifeOf(crash), lastFaultBefore(h, crash)
	return life != nil && fault != nil && h.IsOperator(crash.Process) && !strings.Contains(crash.Message, "runtime error") &&
		history.Family(fault) == "request" && fault.Seq > life.Started.Seq && crash.At-life.Started.At < operatorStartUp &&
		!lifeHasReconciled(h, life) && !slices.ContainsFunc(h.All(trace.Write), func(write *trace.Event) bool {
		return write.Process == crash.Process && write.Seq > life.Started.Seq && write.Seq < crash.Seq && !history.Bookkeeping(write.Change.Ref)
	})
}

func exitExpected(h *history.History, exit *trace.Event) bool {
	life := h.LifeOf(exit)
	if life == nil || life.Ended != exit || exit.Fields["stopped"] == "true" || leaseLossMessage.MatchString(exit.Message) {
		return true
	}
	if n := len(life.Events); n > 0 && life.Events[n-1].Name == trace.ProcessPanicked && life.Events[n-1].At == exit.At {
		return true // Reported as the panic.
	}
	var led, renewing, worked bool
	for _, x := range h.Exchanges {
		if x.Request.Seq < life.Started.Seq || x.Request.Seq > exit.Seq || x.Process != exit.Process {
			continue
		}
		wrote := x.Mutates() && x.Response != nil && x.Response.Seq < exit.Seq && x.Response.Reply.OK()
		if x.Resource == "leases" {
			led, renewing = led || wrote, wrote
		}
		worked = worked || x.Reconcile != 0 || wrote && !history.Bookkeeping(x.Ref)
	}
	if led && (!renewing || life.Has(trace.ProcessPaused)) {
		return true
	}
	syncing := cacheSyncMessage.MatchString(exit.Message)
	starting := syncing || !worked || exit.At-life.Started.At < operatorStartUp && !lifeHasReconciled(h, life)
	return starting && life.Started.At <= h.HealedAt() && slices.ContainsFunc(h.All(trace.Fault), func(fault *trace.Event) bool {
		family := history.Family(fault)
		return fault.Seq < exit.Seq && (family == "request" || family == "process" || family == "watch" && (syncing || fault.Call != nil && fault.Call.Verb == "list"))
	})
}

func lifeHasReconciled(h *history.History, life *history.Life) bool {
	return slices.ContainsFunc(h.Exchanges, func(x *history.Exchange) bool {
		return x.Reconcile != 0 && h.LifeOf(x.Request) == life
	})
}
