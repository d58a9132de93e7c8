package driver

import (
	"context"
	"fmt"
	"time"

	"github.com/squall/squall/scenarios/catalog/internal/spark/programs/facts"
	"github.com/squall/squall/scenarios/catalog/internal/spark/programs/internal/standalone"
	"github.com/squall/squall/scenarios/catalog/internal/spark/programs/internal/wire"
)

// passive is the part of a backend whose executors come and go by themselves.
type passive struct{}

func (passive) registered(string)       {}
func (passive) lost(string)             {}
func (passive) settle()                 {}
func (passive) cleanUp(context.Context) {}

// attached gets one executor from each worker of a standalone cluster.
type attached struct {
	passive
	driver    *driver
	connected bool
	workers   int
	// aloneSince is when the driver was left with neither master nor executor.
	aloneSince time.Time
}

func startAttached(d *driver) (backend, error) {
	address, err := standalone.Address(d.settings.master)
	if err != nil {
		return nil, err
	}
	a := &attached{driver: d}
	standalone.StayConnected(d.loop, d.host, address, wire.Message{Kind: wire.Attach, Apps: []wire.App{d.app}}, wire.Handler{
		Message: func(_ *wire.Conn, m wire.Message) { a.connected, a.workers = true, m.Count },
		Closed:  func(*wire.Conn) { a.connected = false },
	})
	return a, nil
}

func (a *attached) settle() {
	d := a.driver
	s := status{target: max(a.workers, 1), running: len(d.executors)}
	switch {
	case s.running >= s.target:
	case !a.connected:
		s.reason = facts.ShortNoMaster
	case a.workers == 0:
		s.reason = facts.ShortNoWorkers
	default:
		s.reason = facts.StartupPending
	}
	d.report(s)
	if a.connected || s.running > 0 {
		a.aloneSince = time.Time{}
		return
	}
	if a.aloneSince.IsZero() {
		a.aloneSince = d.host.Clock.Now()
	}
	if d.loop.Due(a.aloneSince.Add(d.settings.masterTimeout)) {
		d.abort(facts.AbortNoMaster, fmt.Errorf("no master answered at %s for %v; check that the cluster exists and that spark.master names it",
			d.settings.master, d.settings.masterTimeout))
	}
}
