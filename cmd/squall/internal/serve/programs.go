package serve

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/http"
	"path/filepath"
	"regexp"
	"slices"
	"sync"
	"time"

	"github.com/squall/squall/internal/levers"
	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/trace"
)

// exitPoll is how often we look for programs that have ended.
const exitPoll = 100 * time.Millisecond

// programs gives each outside program a process of its own in the world, so that
// none is blamed for what another was told, and ends it when the program ends.
type programs struct {
	world   *sim.World
	levers  levers.World
	command *command

	mu    sync.Mutex
	live  map[programKey]*program
	named map[string]int
	// guessed has the names of those known only by their headers.
	guessed map[string]bool
	// unrecorded has, by name, what to close when the trace has a program's exit. It is the world's.
	unrecorded map[string]chan struct{}
}

// programKey has headers only if the system would not say whose a connection is.
type programKey struct {
	osProcess
	agent, session string
}

type program struct {
	name string
	// started is closed once transport is set.
	started, recorded chan struct{}
	transport         http.RoundTripper
	exit              chan error
}

func newPrograms(w *sim.World, c *command) *programs {
	ps := &programs{
		world: w, levers: levers.Of(w), command: c,
		live: map[programKey]*program{}, named: map[string]int{}, guessed: map[string]bool{}, unrecorded: map[string]chan struct{}{},
	}
	ps.levers.Observe(func(event *trace.Event) {
		if recorded := ps.unrecorded[event.Process]; recorded != nil && event.Type == trace.Process && event.Name == trace.ProcessExited {
			delete(ps.unrecorded, event.Process)
			close(recorded)
		}
	})
	return ps
}

func (ps *programs) transportOf(r *http.Request) (http.RoundTripper, error) {
	p := ps.sender(r)
	select {
	case <-p.started:
		return p.transport, nil
	case <-r.Context().Done():
		return nil, r.Context().Err()
	}
}

var productName = regexp.MustCompile(`^[\w.-]{1,40}`)

func (ps *programs) sender(r *http.Request) *program {
	key, title := programKey{osProcess: peerOf(r.Context())}, r.UserAgent()
	if !key.known() {
		key.agent, key.session = r.UserAgent(), r.Header.Get("Kubectl-Session")
	} else if ps.command.is(key.pid) {
		title = filepath.Base(ps.command.Args[0])
	}
	ps.mu.Lock()
	defer ps.mu.Unlock()
	if p := ps.live[key]; p != nil {
		return p
	}
	title = cmp.Or(productName.FindString(title), "client")
	ps.named[title]++
	p := &program{
		name:    fmt.Sprintf("%s#%d", title, ps.named[title]),
		started: make(chan struct{}), recorded: make(chan struct{}), exit: make(chan error, 1),
	}
	ps.live[key], ps.guessed[p.name] = p, !key.known()
	ps.levers.Post(func() {
		ps.unrecorded[p.name] = p.recorded
		ps.world.Start(p.name, p.run)
	})
	return p
}

func (p *program) run(ctx context.Context, process *sim.Process) error {
	p.transport = process.Config().Transport
	close(p.started)
	select {
	case err := <-p.exit:
		return err
	case <-ctx.Done():
		return nil
	}
}

// exitStatus is how a program ended. It is negative for one that is not our child.
type exitStatus int

func (s exitStatus) ExitCode() int { return int(s) }
func (s exitStatus) Error() string { return "" }

// follow records exits until the command has ended or, with none, until ctx has.
func (ps *programs) follow(ctx context.Context) {
	over := ctx.Done()
	if ps.command != nil {
		over = ps.command.ended
	}
	ticker := time.NewTicker(exitPoll)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
			ps.reap(ctx, false)
		case <-over:
			for _, p := range ps.reap(ctx, ps.command != nil) {
				select {
				case <-p.recorded:
				case <-ctx.Done():
				}
			}
			return
		}
	}
}

// reap ends the processes of the programs that are gone, and returns them.
func (ps *programs) reap(ctx context.Context, commandEnded bool) (ended []*program) {
	ps.mu.Lock()
	defer ps.mu.Unlock()
	for key, p := range ps.live {
		status := exitStatus(-1)
		switch {
		case commandEnded && (ps.command.is(key.pid) || !key.known()):
			status = exitStatus(ps.command.status)
		case ps.command.is(key.pid) || !key.gone():
			continue
		}
		delete(ps.live, key)
		ended = append(ended, p)
		// One that was interrupted did not choose to stop watching.
		if ctx.Err() != nil || commandEnded && ps.command.signalled {
			ps.levers.Post(func() { ps.levers.Stop(p.name) })
		} else {
			p.exit <- status
		}
	}
	return ended
}

// doubtful names the processes that may stand for several programs, or for one that
// had ended unseen. The command's only client is taken to be the command.
func (ps *programs) doubtful() []string {
	ps.mu.Lock()
	defer ps.mu.Unlock()
	if ps.command != nil && len(ps.guessed) <= 1 {
		return nil
	}
	return slices.DeleteFunc(slices.Sorted(maps.Keys(ps.guessed)), func(name string) bool { return !ps.guessed[name] })
}
