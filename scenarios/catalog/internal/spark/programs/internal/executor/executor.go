// Package executor models a Spark executor: it runs tasks, holds blocks and
// large results, and drains when it is given notice.
package executor

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/squall/squall/scenarios/catalog/internal/spark/programs/facts"
	"github.com/squall/squall/scenarios/catalog/internal/spark/programs/internal/conf"
	"github.com/squall/squall/scenarios/catalog/internal/spark/programs/internal/policy"
	"github.com/squall/squall/scenarios/catalog/internal/spark/programs/internal/proc"
	"github.com/squall/squall/scenarios/catalog/internal/spark/programs/internal/wire"
)

const (
	dialAttempts = 4
	dialTimeout  = 30 * time.Second
)

// Options says whom an executor works for.
type Options struct {
	App wire.App
	// ID may be empty, and the driver then chooses one.
	ID string
	// Signal is closed to give notice.
	Signal <-chan struct{}
	Policy policy.Decommission
}

// Main is the program of an executor pod.
func Main(ctx context.Context, host proc.Host, decommission policy.Decommission) error {
	app := wire.App{ID: host.Env(conf.EnvAppID), DriverUID: host.Env(conf.EnvDriverUID), Address: host.Env(conf.EnvDriverAddress)}
	if app.Address == "" {
		return fmt.Errorf("an executor needs its driver's address in %s", conf.EnvDriverAddress)
	}
	signal, exited := SignalOnPreStop(host)
	defer exited()
	return Run(ctx, host, Options{App: app, ID: host.Env(conf.EnvExecutorID), Signal: signal, Policy: decommission})
}

// SignalOnPreStop does the work of Spark's decommission script: its hook
// closes signal, and then waits for the call of exited.
func SignalOnPreStop(host proc.Host) (signal <-chan struct{}, exited func()) {
	signalled, send := context.WithCancel(context.Background())
	gone := make(chan struct{})
	host.OnPreStop(func(ctx context.Context) {
		send()
		select {
		case <-gone:
		case <-ctx.Done():
		}
	})
	return signalled.Done(), func() { close(gone) }
}

type executor struct {
	Options
	host     proc.Host
	loop     *proc.Loop
	address  string
	driver   *wire.Conn
	settings wire.Settings

	tasks   int
	results []wire.Task
	blocks  []wire.Block
	// stranded counts the blocks that no peer would take.
	stranded int

	draining, drained, moving bool
	exitReason                string
}

// Run runs one executor to its end. It returns nil if that was orderly.
func Run(ctx context.Context, host proc.Host, options Options) error {
	listener, address, err := host.Open(0)
	if err != nil {
		return err
	}
	e := &executor{
		Options: options, address: address, exitReason: facts.ExitTerminated,
		host: host.With(facts.KeyApp, options.App.ID, facts.KeyDriver, options.App.DriverUID),
		loop: proc.NewLoop(ctx, host.Clock),
	}
	wire.Serve(e.loop, listener, wire.Handler{Message: e.serveBlocks})
	e.loop.Go(e.connect)
	e.loop.Go(func(ctx context.Context) {
		select {
		case <-e.Signal:
			e.loop.Post(e.signalled)
		case <-ctx.Done():
		}
	})
	err = e.loop.Run(e.settle)
	e.fact(facts.ExecutorExited, facts.KeyReason, e.exitReason)
	return err
}

func (e *executor) fact(name string, keyValues ...string) {
	if e.ID != "" {
		e.host.Fact(name, append([]string{facts.KeyExecutor, e.ID}, keyValues...)...)
	}
}

func (e *executor) exit(reason string, err error) {
	e.exitReason = reason
	e.loop.Stop(err)
}

func (e *executor) connect(ctx context.Context) {
	conn, err := wire.Dial(ctx, e.host, e.App.Address, dialTimeout)
	for n := 1; err != nil && n < dialAttempts && e.host.Sleep(ctx, proc.Backoff(n, dialTimeout)); n++ {
		conn, err = wire.Dial(ctx, e.host, e.App.Address, dialTimeout)
	}
	if err == nil {
		e.loop.Post(func() {
			e.driver = conn
			self := wire.Executor{ID: e.ID, Pod: e.host.Pod.Name, Node: e.host.Pod.Spec.NodeName, Address: e.address}
			conn.Send(wire.Message{Kind: wire.Register, Executor: self, Apps: []wire.App{e.App}})
		})
		conn.Pump(e.loop, wire.Handler{Message: e.obey})
		err = errors.New("the connection closed")
	}
	e.loop.Post(func() { e.exit(facts.ExitDriverLost, fmt.Errorf("no driver at %s: %w", e.App.Address, err)) })
}

func (e *executor) obey(_ *wire.Conn, m wire.Message) {
	switch m.Kind {
	case wire.Welcome:
		e.ID, e.settings = m.Executor.ID, m.Settings
	case wire.Launch:
		e.start(m.Task)
	case wire.Release:
		e.results = slices.DeleteFunc(e.results, func(t wire.Task) bool { return t == m.Task })
	case wire.Drain:
		e.drain()
	case wire.Peers:
		e.moveNext(m.Peers)
	case wire.Dismiss:
		e.exit(facts.ExitDismissed, nil)
	}
}

func (e *executor) start(task wire.Task) {
	if e.draining {
		// The launch crossed our notice on the wire.
		e.driver.Send(wire.Message{Kind: wire.Refused, Task: task})
		return
	}
	e.tasks++
	e.fact(facts.TaskStarted, facts.KeyTask, task.Name, facts.KeyAttempt, strconv.Itoa(task.Attempt))
	e.loop.After(e.settings.TaskDuration, func() { e.finish(task) })
}

func (e *executor) finish(task wire.Task) {
	e.tasks--
	e.fact(facts.TaskFinished, facts.KeyTask, task.Name, facts.KeyAttempt, strconv.Itoa(task.Attempt))
	report := wire.Message{Kind: wire.Finished, Task: task, Held: e.settings.ResultBytes > e.settings.MaxDirectBytes}
	if report.Held {
		e.results = append(e.results, task)
	}
	for i := range e.settings.BlocksPerTask {
		block := wire.Block{Name: fmt.Sprintf("rdd_%s_%d_%d", task.Name, task.Attempt, i)}
		report.Blocks = append(report.Blocks, block)
		e.fact(facts.BlockStored, facts.KeyBlock, block.Name)
	}
	e.blocks = append(e.blocks, report.Blocks...)
	e.driver.Send(report)
}

// serveBlocks is the block manager, which drivers and peers connect to.
func (e *executor) serveBlocks(conn *wire.Conn, m wire.Message) {
	answer := wire.No
	switch {
	case m.Kind == wire.Fetch && slices.Contains(e.results, m.Task):
		answer = wire.Yes
	case m.Kind == wire.Put && !e.draining:
		e.blocks = append(e.blocks, m.Blocks...)
		answer = wire.Yes
	}
	conn.Send(wire.Message{Kind: answer})
}
