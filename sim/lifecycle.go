package sim

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"

	"github.com/go-logr/logr"

	"github.com/squall/squall/internal/exact"
	"github.com/squall/squall/internal/worker"
	"github.com/squall/squall/sim/internal/ambient"
	"github.com/squall/squall/sim/internal/callsite"
	"github.com/squall/squall/sim/trace"
)

// panicExitCode is what a Go program exits with after a panic.
const panicExitCode = 2

// Start runs a program once, as a client such as a command-line tool. It is not
// restarted. The program begins when the world next moves.
func (w *World) Start(name string, program Program) {
	w.launch(w.newProcess(w.roster.identity(name, trace.RoleClient, program)))
}

func (w *World) newProcess(id *identity) *Process {
	id.lives++
	p := &Process{
		world: w, identity: id, life: id.lives, serial: len(w.roster.all), mark: ambient.NewMark(),
		severed: make(chan struct{}), returned: make(chan struct{}),
	}
	p.ctx, p.cancel = context.WithCancel(logr.NewContext(context.Background(), p.Logger()))
	return p
}

func (w *World) launch(p *Process) {
	p.sockets = w.network.Attach(p.pod)
	w.roster.all = append(w.roster.all, p)
	w.roster.live = append(w.roster.live, p)
	started := p.event(trace.Process, trace.ProcessStarted)
	started.Fields = map[string]string{"role": string(p.role), "group": p.group}
	if p.account != "" {
		started.Fields["serviceAccount"] = p.account
	}
	w.record(started)
	program := p.program
	p.spawn(func() {
		defer close(p.returned)
		if p.deployment != nil {
			p.takeGlobals(nil)
		}
		err := program(p.ctx, p)
		p.setOutcome(err)
		p.post(func() { p.exited(exitCode(err), err, "") })
	})
}

// spawn runs f on a new goroutine of the process.
func (p *Process) spawn(f func()) {
	go func() {
		ambient.Enter(tenant{p}, p.mark)
		defer func() {
			if r := recover(); r != nil {
				p.panicked(r, string(debug.Stack()), true)
			}
		}()
		f()
	}()
}

func exitCode(err error) int32 {
	var coded interface{ ExitCode() int }
	switch {
	case err == nil:
		return 0
	case errors.As(err, &coded):
		return int32(coded.ExitCode())
	default:
		return 1
	}
}

func (p *Process) setOutcome(err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.outcome = cmp.Or(p.outcome, err)
}

// exited has a stack unless the program returned.
func (p *Process) exited(code int32, err error, stack string) {
	event := p.event(trace.Process, trace.ProcessExited)
	event.Fields = map[string]string{}
	if code >= 0 { // that of a program outside the world may be unknown
		event.Fields["code"] = strconv.Itoa(int(code))
	}
	if event.Stack = stack; stack != "" {
		event.Fields["source"] = callsite.Innermost(stack)
	}
	if p.stopping {
		event.Fields["stopped"] = "true"
	}
	if err != nil {
		event.Message = err.Error()
	}
	p.explainCarryOver(event)
	p.world.record(event)
	p.end(code, event.Message)
}

// panicked may be called on any goroutine.
func (p *Process) panicked(value any, stack string, fatal bool) {
	p.brokeOff.Store(true)
	event := p.event(trace.Process, trace.ProcessPanicked)
	event.Message, event.Stack = fmt.Sprint(value), stack
	event.Fields = map[string]string{"source": callsite.Innermost(stack)}
	p.post(func() {
		p.explainCarryOver(event)
		p.world.record(event)
		if fatal {
			p.end(panicExitCode, "panic: "+event.Message)
		}
	})
}

func (p *Process) end(code int32, message string) {
	p.kill()
	if p.onEnd != nil {
		p.onEnd(code, message)
	}
}

func (p *Process) crash() {
	if !p.dead {
		p.world.record(p.event(trace.Process, trace.ProcessKilled))
		p.kill()
	}
}

// kill cuts the process off before it cancels it, so that its clean-up code,
// which a real crash would not run, reaches nothing.
func (p *Process) kill() {
	if p.dead {
		return
	}
	w := p.world
	p.dead, p.held, p.lockWaiters = true, nil, exact.LockWaiters()
	w.roster.live = slices.DeleteFunc(w.roster.live, func(other *Process) bool { return other == p })
	close(p.severed)
	for _, s := range slices.Clone(w.wire.streams) {
		if s.process == p {
			s.end(trace.WatchStopped, errConnectionReset)
		}
	}
	w.network.Detach(p.sockets)
	p.beginCleanUp()
}

// stop is SIGTERM.
func (p *Process) stop() {
	p.stopping = true
	p.beginCleanUp()
}

func (p *Process) beginCleanUp() {
	if r := &p.world.roster; !exact.Enabled() {
		if len(r.cleaningUp) == 0 {
			worker.MarkCleanUp(true)
		}
		r.cleaningUp = append(r.cleaningUp, p)
	}
	p.cancel()
}

// endCleanUps is called while all is idle. With all, it includes those that never returned.
func (r *roster) endCleanUps(all bool) {
	if len(r.cleaningUp) == 0 {
		return
	}
	if r.cleaningUp = slices.DeleteFunc(r.cleaningUp, func(p *Process) bool { return all || p.hasReturned() }); len(r.cleaningUp) == 0 {
		worker.MarkCleanUp(false)
	}
}

func (p *Process) setPaused(paused bool) {
	if p.paused == paused {
		return
	}
	if p.paused = paused; paused {
		p.world.record(p.event(trace.Process, trace.ProcessPaused))
		return
	}
	p.world.record(p.event(trace.Process, trace.ProcessResumed))
	held := p.held
	p.held = nil
	for _, do := range held {
		p.world.after(0, do)
	}
}

func (p *Process) hasReturned() bool {
	select {
	case <-p.returned:
		return true
	default:
		return false
	}
}

func (p *Process) stoppedCleanly() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	// A manager gives up on its stuck workers, and says so in this way.
	return p.hasReturned() && (p.outcome == nil || !strings.Contains(p.outcome.Error(), "grace period"))
}
