package standalone

import (
	"context"
	"slices"
	"time"

	"github.com/squall/squall/scenarios/catalog/internal/spark/programs/internal/executor"
	"github.com/squall/squall/scenarios/catalog/internal/spark/programs/internal/policy"
	"github.com/squall/squall/scenarios/catalog/internal/spark/programs/internal/proc"
	"github.com/squall/squall/scenarios/catalog/internal/spark/programs/internal/wire"
)

const relaunchWait = 10 * time.Second

type worker struct {
	host   proc.Host
	loop   *proc.Loop
	policy policy.Decommission
	signal <-chan struct{}

	wanted []wire.App
	// taken holds the applications that have an executor here, or just had.
	taken     map[wire.App]bool
	executors int
	signalled bool
}

// Worker is the program of a worker pod. It runs one executor for each of the
// master's applications. A preStop hook gives notice to all of them.
func Worker(ctx context.Context, host proc.Host, masterURL string, decommission policy.Decommission) error {
	address, err := Address(masterURL)
	if err != nil {
		return err
	}
	signal, exited := executor.SignalOnPreStop(host)
	defer exited()
	w := &worker{host: host, loop: proc.NewLoop(ctx, host.Clock), policy: decommission, signal: signal, taken: map[wire.App]bool{}}
	StayConnected(w.loop, host, address, wire.Message{Kind: wire.Join}, wire.Handler{
		Message: func(_ *wire.Conn, m wire.Message) { w.wanted = slices.Clone(m.Apps) },
		Closed:  func(*wire.Conn) { w.wanted = nil },
	})
	w.loop.Go(func(ctx context.Context) {
		select {
		case <-signal:
			w.loop.Post(func() { w.signalled = true })
		case <-ctx.Done():
		}
	})
	return w.loop.Run(w.settle)
}

func (w *worker) settle() {
	if w.signalled {
		if w.executors == 0 {
			w.loop.Stop(nil)
		}
		return
	}
	for _, app := range w.wanted {
		if !w.taken[app] {
			w.launch(app)
		}
	}
}

func (w *worker) launch(app wire.App) {
	w.taken[app] = true
	w.executors++
	w.loop.Go(func(ctx context.Context) {
		err := executor.Run(ctx, w.host, executor.Options{App: app, Signal: w.signal, Policy: w.policy})
		w.loop.Post(func() {
			if err != nil {
				w.host.Log.Info("an executor failed", "app", app.ID, "error", err.Error())
			}
			w.executors--
			w.loop.After(relaunchWait, func() { delete(w.taken, app) })
		})
	})
}
