package sim

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/squall/squall/sim/internal/callsite"
	"github.com/squall/squall/sim/internal/watchdog"
	"github.com/squall/squall/sim/trace"
)

// patience is how many seconds of CPU time a run may use, or wait, without a step.
var patience = 20

// watch reports whether the run ended, rather than stopped making progress.
func (w *World) watch(ended <-chan struct{}) bool {
	ticker := time.NewTicker(watchdog.Tick)
	defer ticker.Stop()
	stall := watchdog.Stall{Active: w.activeGoroutines, Hopeless: w.lockedInCleanUp, Patience: time.Duration(patience) * time.Second}
	for seen := w.steps.Load(); ; {
		select {
		case <-ended:
			return true
		case <-ticker.C:
		}
		if steps := w.steps.Load(); steps != seen {
			seen = steps
			stall.Reset()
		} else if stall.Hung() {
			return false
		}
	}
}

// activeGoroutines are those that keep the clock from moving. Earlier runs' are left out.
func (w *World) activeGoroutines() []callsite.Goroutine {
	bubble := w.bubble.Load()
	return slices.DeleteFunc(callsite.Goroutines(), func(g callsite.Goroutine) bool {
		return g.Bubble() != bubble || strings.Contains(g.Header, "durable")
	})
}

// lockedInCleanUp reports whether all that holds the run up is stopped processes waiting
// for locks. Libraries do deadlock as they shut down, where a real process would be gone.
func (w *World) lockedInCleanUp(active []callsite.Goroutine) bool {
	if len(active) == 0 || slices.ContainsFunc(active, func(g callsite.Goroutine) bool { return !g.Locked() }) || !w.turn.TryLock() {
		return false
	}
	defer w.turn.Unlock()
	return w.allStopped(active)
}

func (w *World) allStopped(goroutines []callsite.Goroutine) bool {
	stopped := 0
	for _, p := range w.roster.all {
		if p.dead {
			stopped += len(p.goroutines(goroutines, nil))
		}
	}
	return len(goroutines) > 0 && (w.closed || stopped == len(goroutines))
}

// abandon gives the bubble up and returns what there is of the trace. It keeps the turn, so
// the driver never runs again. spoilt is true if a stopped process froze the clock in mid-run.
func (w *World) abandon() (record *trace.Trace, spoilt bool) {
	active := w.activeGoroutines()
	if !w.turn.TryLock() {
		record := &trace.Trace{Seed: w.options.Seed}
		record.Append(hang("the test's own function is not returning to the world; wait with Advance or Settle, not with time.Sleep or a channel",
			slices.DeleteFunc(callsite.Goroutines(), func(g callsite.Goroutine) bool {
				return g.Bubble() != w.bubble.Load() || !strings.Contains(g.Stack, "testing.tRunner")
			})))
		return record, false
	}
	switch {
	case watchdog.Computing(active):
		w.explainSpin(active)
	case w.allStopped(active) && w.closed:
		w.appendLate(&trace.Event{Type: trace.Note, Message: stillBlocked, Stack: stacks(active)})
	default:
		advice := "a goroutine waits on real I/O, or on a channel made outside the run; if that is left over from an earlier run, use -squall.isolate"
		if slices.ContainsFunc(active, callsite.Goroutine.Locked) {
			advice = "a goroutine waits for a lock, which stops the virtual clock on the stock runtime; use `squall test`, or -squall.isolate if an earlier run left it locked"
		}
		w.appendLate(hang(advice, active))
		spoilt = w.allStopped(active)
	}
	return w.trace, spoilt
}

// explainSpin blames only a process that is alive. Any spin takes the processor from later runs.
func (w *World) explainSpin(active []callsite.Goroutine) {
	const how = "is spinning without ever waiting"
	for _, p := range slices.Concat(w.roster.live, w.roster.all) {
		switch spinning := p.goroutines(active, callsite.Goroutine.Spinning); {
		case len(spinning) == 0:
		case p.dead:
			w.appendLate(hang(p.name+" "+how+", after it was told to stop", spinning))
			return
		default:
			w.appendLate(p.stuck(how, spinning))
			w.appendLate(hang(p.name+" "+how, spinning))
			return
		}
	}
	w.appendLate(hang("a goroutine "+how, active))
}

func hang(cause string, goroutines []callsite.Goroutine) *trace.Event {
	return &trace.Event{
		Type: trace.Unmodelled, Name: trace.UnmodelledHang, Stack: stacks(goroutines),
		Message: fmt.Sprintf("the run stopped making progress: %s", cause),
	}
}

// findDeadlocks looks into the processes that did not stop cleanly, for a wait that began
// while they lived. Only the exact runtime gets this far with a goroutine waiting for a lock.
func (w *World) findDeadlocks() {
	var goroutines []callsite.Goroutine
	for _, p := range w.roster.all {
		if len(p.lockWaiters) == 0 || p.stoppedCleanly() || p.brokeOff.Load() {
			continue
		}
		if goroutines == nil {
			goroutines = callsite.Goroutines()
		}
		locked := p.goroutines(goroutines, func(g callsite.Goroutine) bool { return g.Locked() && slices.Contains(p.lockWaiters, g.ID()) })
		if len(locked) > 0 {
			w.appendLate(p.stuck("waits for a lock that is never released", locked))
		}
	}
}

const stillBlocked = "goroutines were still blocked after every process had been told to stop"

// leaksShown limits stack dumps, which get slower as leaked goroutines add up.
var leaksShown int

func (w *World) noteLeak() {
	event := &trace.Event{Type: trace.Note, Message: stillBlocked}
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
