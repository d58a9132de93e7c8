package sim

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/squall/squall/sim/internal/callsite"
	"github.com/squall/squall/sim/trace"
)

// patience is how many real seconds a run may go without a step. It is counted in
// ticks, so time spent suspended or at a breakpoint does not count.
var patience = 20

// watch reports whether the run ended, rather than stopped making progress.
func (w *World) watch(ended <-chan struct{}) bool {
	ticker := time.NewTicker(time.Second)
	defer ticker.Stop()
	seen := w.steps.Load()
	for stalled := 0; stalled < patience; stalled++ {
		select {
		case <-ended:
			return true
		case <-ticker.C:
		}
		if steps := w.steps.Load(); steps != seen {
			seen, stalled = steps, -1
		}
	}
	return false
}

// explainHang abandons the bubble. It keeps the turn, so the driver never runs again.
func (w *World) explainHang() *trace.Trace {
	goroutines := callsite.Goroutines()
	if !w.turn.TryLock() {
		record := &trace.Trace{Seed: w.options.Seed}
		record.Append(hang("the test's own function is not returning to the world; wait with Advance or Settle, not with time.Sleep or a channel",
			slices.DeleteFunc(goroutines, func(g callsite.Goroutine) bool { return !strings.Contains(g.Stack, "sim.Run.") })))
		return record
	}
	for _, p := range w.roster.all {
		if spinning := p.goroutines(goroutines, callsite.Goroutine.Spinning); len(spinning) > 0 {
			w.appendLate(p.stuck("is spinning without ever waiting", spinning))
			w.appendLate(hang(p.name+" is spinning without ever waiting", spinning))
			return w.trace
		}
	}
	blocked := slices.DeleteFunc(goroutines, func(g callsite.Goroutine) bool {
		return !strings.Contains(g.Header, "synctest bubble") || strings.Contains(g.Header, "durable")
	})
	advice := "a goroutine waits on real I/O, or on a channel made outside the run; if that is left over from an earlier run, use -squall.isolate"
	if slices.ContainsFunc(blocked, callsite.Goroutine.Locked) {
		advice = "a goroutine waits for a lock, which stops the virtual clock on the stock runtime; use `squall test`, or -squall.isolate if an earlier run left it locked"
	}
	w.appendLate(hang(advice, blocked))
	return w.trace
}

func hang(cause string, goroutines []callsite.Goroutine) *trace.Event {
	return &trace.Event{
		Type: trace.Unmodelled, Name: trace.UnmodelledHang, Stack: stacks(goroutines),
		Message: fmt.Sprintf("the run made no progress for %d real seconds: %s", patience, cause),
	}
}

// findDeadlocks looks into the processes that did not stop cleanly. Only the exact
// runtime gets this far with a goroutine waiting for a lock.
func (w *World) findDeadlocks() {
	var goroutines []callsite.Goroutine
	for _, p := range w.roster.all {
		if p.stoppedCleanly() || p.hasPanicked.Load() {
			continue
		}
		if goroutines == nil {
			goroutines = callsite.Goroutines()
		}
		if locked := p.goroutines(goroutines, callsite.Goroutine.Locked); len(locked) > 0 {
			w.appendLate(p.stuck("waits for a lock that is never released", locked))
		}
	}
}

// leaksShown limits stack dumps, which get slower as leaked goroutines add up.
var leaksShown int

func (w *World) noteLeak() {
	event := &trace.Event{Type: trace.Note, Message: "goroutines were still blocked after every process had been told to stop"}
	if leaksShown++; leaksShown <= 10 {
		all := callsite.Goroutines()
		for _, p := range w.roster.all {
			event.Stack += stacks(p.goroutines(all, nil))
		}
	}
	w.appendLate(event)
}

// appendLate records something found after the run's last instant.
func (w *World) appendLate(event *trace.Event) {
	event.At = w.trace.Duration()
	w.trace.Append(event)
}

func (p *Process) stuck(how string, goroutines []callsite.Goroutine) *trace.Event {
	event := p.event(trace.Process, trace.ProcessStuck)
	event.Message, event.Stack = how, stacks(goroutines)
	event.Fields = map[string]string{"source": callsite.Innermost(event.Stack)}
	return event
}

// goroutines returns those of p that keep accepts, or all of them if it is nil.
func (p *Process) goroutines(all []callsite.Goroutine, keep func(callsite.Goroutine) bool) []callsite.Goroutine {
	var own []callsite.Goroutine
	for _, g := range all {
		if strings.Contains(g.Header, p.mark) && (keep == nil || keep(g)) {
			own = append(own, g)
		}
	}
	return own
}

func stacks(goroutines []callsite.Goroutine) string {
	const most = 5
	var text strings.Builder
	for _, g := range goroutines[:min(len(goroutines), most)] {
		text.WriteString(g.Stack + "\n\n")
	}
	return text.String()
}
