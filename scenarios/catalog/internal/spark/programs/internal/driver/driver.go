// Package driver models a Spark driver: it gets executors, runs a job of
// identical tasks on them, and collects the results.
package driver

import (
	"context"
	"fmt"
	"strconv"

	"github.com/squall/squall/operator/api"
	"github.com/squall/squall/scenarios/catalog/internal/spark/programs/facts"
	"github.com/squall/squall/scenarios/catalog/internal/spark/programs/internal/conf"
	"github.com/squall/squall/scenarios/catalog/internal/spark/programs/internal/policy"
	"github.com/squall/squall/scenarios/catalog/internal/spark/programs/internal/proc"
	"github.com/squall/squall/scenarios/catalog/internal/spark/programs/internal/wire"
)

// backend is where executors come from. Its methods run on the driver's loop.
type backend interface {
	registered(id string)
	lost(id string)
	// settle follows every batch of events.
	settle()
	// cleanUp follows the end of the loop.
	cleanUp(ctx context.Context)
}

type driver struct {
	host     proc.Host
	loop     *proc.Loop
	app      wire.App
	settings settings
	policies policy.Set
	backend  backend

	executors []*remote
	// writtenOff holds the ids that may no longer register.
	writtenOff map[string]bool
	lastID     int
	job        job
	blocks     []*block
	status     status
}

type status struct {
	target, running int
	reason          string
}

// Main is the program of a driver pod.
func Main(ctx context.Context, host proc.Host, policies policy.Set) error {
	c, err := conf.Parse(host.Env(api.EnvSparkConf))
	if err != nil {
		return err
	}
	app := wire.App{ID: c.String("spark.app.id", host.Pod.Name), DriverUID: string(host.Pod.UID)}
	d := &driver{
		host: host.With(facts.KeyApp, app.ID, facts.KeyDriver, app.DriverUID), app: app,
		settings: readSettings(c, host.Container.Args), policies: policies, writtenOff: map[string]bool{},
	}
	if err = c.Err(); err == nil {
		err = d.run(ctx, c, host)
	}
	detail := ""
	if err != nil {
		detail = err.Error()
	}
	d.host.Fact(facts.DriverEnded, facts.KeyCode, strconv.Itoa(proc.Code(err)), facts.KeyDetail, detail)
	return err
}

func (d *driver) run(ctx context.Context, c *conf.Conf, bare proc.Host) error {
	// Executors get the pod's address, as its Service may come late or never.
	listener, address, err := d.host.Open(d.settings.port)
	if err != nil {
		return err
	}
	d.app.Address = address
	d.loop = proc.NewLoop(ctx, d.host.Clock)
	wire.Serve(d.loop, listener, d.handler())
	d.host.Fact(facts.DriverStarted, facts.KeyMode, d.settings.mode,
		facts.KeyMinimum, strconv.Itoa(d.settings.allocation.Viable),
		facts.KeyKeepsPods, strconv.FormatBool(d.settings.allocation.KeepsPods),
		facts.KeyMigrates, strconv.FormatBool(d.settings.executor.Migrate))
	switch d.settings.mode {
	case facts.ModeKubernetes:
		d.backend, err = startKubernetes(d, c)
	case facts.ModeStandalone:
		d.backend, err = startAttached(d)
	default:
		d.backend = startLocal(d, bare)
	}
	if err != nil {
		d.loop.Stop(err)
		return d.loop.Run(d.settle)
	}
	err = d.loop.Run(d.settle)
	d.backend.cleanUp(ctx)
	return err
}

func (d *driver) settle() {
	if d.advance() {
		d.end(nil)
		return
	}
	d.launchTasks()
	d.backend.settle()
}

func (d *driver) end(err error) {
	for _, e := range d.executors {
		e.conn.Send(wire.Message{Kind: wire.Dismiss})
	}
	d.loop.Stop(err)
}

func (d *driver) abort(reason string, err error, keyValues ...string) {
	d.host.Fact(facts.ApplicationAborted, append([]string{facts.KeyReason, reason, facts.KeyDetail, err.Error()}, keyValues...)...)
	d.end(fmt.Errorf("application aborted: %w", err))
}

func (d *driver) report(s status) {
	if s != d.status {
		d.status = s
		d.host.Fact(facts.ExecutorStatus, facts.KeyTarget, strconv.Itoa(s.target), facts.KeyRunning, strconv.Itoa(s.running), facts.KeyReason, s.reason)
	}
}
