package driver

import (
	"context"
	"slices"
	"strconv"
	"time"

	"github.com/squall/squall/scenarios/catalog/internal/spark/programs/facts"
	"github.com/squall/squall/scenarios/catalog/internal/spark/programs/internal/allocator"
	"github.com/squall/squall/scenarios/catalog/internal/spark/programs/internal/conf"
	"github.com/squall/squall/scenarios/catalog/internal/spark/programs/internal/policy"
	"github.com/squall/squall/scenarios/catalog/internal/spark/programs/internal/proc"
)

// kubernetes gets executors as pods, and sets their number under dynamic allocation.
type kubernetes struct {
	driver    *driver
	allocator *allocator.Allocator
	target    int
	// step is the next raise of the target, which doubles while tasks wait.
	step int
	// raised is when tasks began to wait, or the target last rose.
	raised time.Time
}

func startKubernetes(d *driver, c *conf.Conf) (backend, error) {
	blueprint, err := allocator.NewBlueprint(d.host, c, d.app)
	if err != nil {
		return nil, err
	}
	if err := c.Err(); err != nil {
		return nil, err
	}
	client, err := d.host.Connect()
	if err != nil {
		return nil, err
	}
	k := &kubernetes{driver: d, target: d.settings.allocation.Initial}
	k.allocator = allocator.New(d.loop.Context(), allocator.Options{
		Host: d.host, Pods: client.Pods(d.host.Pod.Namespace), Settings: d.settings.allocation, Blueprint: blueprint, Policies: d.policies,
		Ended: func(id string) { d.loop.Post(func() { d.writeOff(id) }) },
		Status: func(target, running int, reason string) {
			d.loop.Post(func() { d.report(status{target, running, reason}) })
		},
		Abort: func(census policy.Census, detail string) { d.loop.Post(func() { k.abort(census, detail) }) },
	})
	d.loop.Go(func(context.Context) { k.allocator.Run() })
	return k, nil
}

func (k *kubernetes) abort(census policy.Census, detail string) {
	k.driver.abort(facts.AbortExecutorFailures, proc.ExitError{Code: proc.CodeExecutorFailures, Message: detail},
		facts.KeyRunning, strconv.Itoa(census.Running), facts.KeyMinimum, strconv.Itoa(census.Minimum), facts.KeyFailures, strconv.Itoa(census.Failures))
}

func (k *kubernetes) registered(id string)        { k.allocator.Registered(id) }
func (k *kubernetes) lost(id string)              { k.allocator.Lost(id) }
func (k *kubernetes) cleanUp(ctx context.Context) { k.allocator.CleanUp(ctx) }

func (k *kubernetes) settle() {
	if !k.driver.settings.allocation.Dynamic {
		return
	}
	if target := k.nextTarget(); target != k.target {
		k.target = target
		k.allocator.SetTarget(target)
	}
	k.releaseIdle()
}

func (k *kubernetes) nextTarget() int {
	d, s := k.driver, k.driver.settings
	needed := (d.job.outstanding() + s.cores - 1) / s.cores
	needed = min(max(needed, s.allocation.Min), s.allocation.Max)
	target := k.target
	if needed > target && k.step == 0 {
		k.step, k.raised = 1, d.host.Clock.Now()
	}
	for needed > target && d.loop.Due(k.raised.Add(s.backlogTimeout)) {
		target += k.step
		k.step, k.raised = 2*k.step, d.host.Clock.Now()
	}
	if needed > target {
		return target
	}
	k.step = 0
	if d.job.stagesBegun == 0 && !d.loop.Due(d.job.idleSince.Add(s.allocation.IdleTimeout)) {
		// The initial executors get one idle timeout in which to be given work.
		return target
	}
	return needed
}

func (k *kubernetes) releaseIdle() {
	d := k.driver
	spare := len(d.peers()) - k.target
	for _, e := range d.executors {
		if spare > 0 && k.idle(e) && d.loop.Due(e.lastBusy.Add(d.settings.allocation.IdleTimeout)) {
			spare--
			e.leaving = true
			k.allocator.Release(e.ID)
		}
	}
}

// idle leaves out holders of blocks, whose idle timeout is endless by default.
func (k *kubernetes) idle(e *remote) bool {
	return !e.leaving &&
		!slices.ContainsFunc(k.driver.job.active, func(t *task) bool { return t.executor == e }) &&
		!slices.ContainsFunc(k.driver.blocks, func(b *block) bool { return b.holder == e.ID })
}
