package driver

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/squall/squall/scenarios/catalog/internal/spark/programs/facts"
	"github.com/squall/squall/scenarios/catalog/internal/spark/programs/internal/wire"
)

type job struct {
	stagesBegun int
	// idleSince is when the last stage ended, or zero while one runs.
	idleSince time.Time
	queued    []*task
	// active tasks are being computed or fetched.
	active []*task
}

type task struct {
	wire.Task
	executor    *remote
	failures    int
	done        bool
	cancelFetch context.CancelFunc
}

func (j *job) outstanding() int { return len(j.queued) + len(j.active) }

// advance begins the next stage when it is due, and reports whether the job is over.
func (d *driver) advance() bool {
	j, s := &d.job, d.settings
	if j.outstanding() > 0 {
		return false
	}
	if j.idleSince.IsZero() {
		j.idleSince = d.host.Clock.Now()
	}
	if j.stagesBegun == s.stages || s.tasks == 0 {
		return !s.server && d.loop.Due(j.idleSince.Add(s.linger))
	}
	if j.stagesBegun == 0 || d.loop.Due(j.idleSince.Add(s.stageGap)) {
		for i := range s.tasks {
			j.queued = append(j.queued, &task{Task: wire.Task{Name: fmt.Sprintf("%d.%d", j.stagesBegun, i)}})
		}
		j.stagesBegun++
		j.idleSince = time.Time{}
	}
	return false
}

func (d *driver) launchTasks() {
	j := &d.job
	for _, e := range d.executors {
		for !e.leaving && e.computing < d.settings.cores && len(j.queued) > 0 {
			t := j.queued[0]
			j.queued, j.active = j.queued[1:], append(j.active, t)
			t.executor = e
			e.computing++
			e.conn.Send(wire.Message{Kind: wire.Launch, Task: t.Task})
		}
	}
}

func (d *driver) activeTask(id wire.Task) *task {
	if i := slices.IndexFunc(d.job.active, func(t *task) bool { return t.Task == id }); i >= 0 {
		return d.job.active[i]
	}
	return nil
}

func (d *driver) deactivate(t *task) {
	if t.cancelFetch != nil {
		t.cancelFetch()
	}
	if t.executor != nil {
		t.executor.lastBusy = d.host.Clock.Now()
	}
	t.executor, t.cancelFetch = nil, nil
	d.job.active = slices.DeleteFunc(d.job.active, func(other *task) bool { return other == t })
}

func (d *driver) complete(t *task) {
	d.deactivate(t)
	t.done = true
}

func (d *driver) requeue(t *task) {
	d.deactivate(t)
	t.done = false
	t.Attempt++
	d.job.queued = append(d.job.queued, t)
}

func (d *driver) refused(e *remote, id wire.Task) {
	if t := d.activeTask(id); t != nil {
		e.leaving = true
		e.computing--
		d.requeue(t)
	}
}

func (d *driver) finished(e *remote, m wire.Message) {
	t := d.activeTask(m.Task)
	if t == nil {
		return
	}
	e.computing--
	for _, b := range m.Blocks {
		d.blocks = append(d.blocks, &block{Block: b, holder: e.ID, source: t})
	}
	if !m.Held {
		d.complete(t)
		return
	}
	ctx, cancel := context.WithCancel(d.loop.Context())
	t.cancelFetch = cancel
	d.loop.Go(func(context.Context) {
		err := d.fetch(ctx, e.Address, m.Task)
		d.loop.Post(func() { d.fetched(e, m.Task, err) })
	})
}

// fetch is the only connection that a driver opens to an executor.
func (d *driver) fetch(ctx context.Context, address string, id wire.Task) error {
	for retries := 0; ; retries++ {
		answer, err := wire.Call(ctx, d.host, address, d.settings.fetchTimeout, wire.Message{Kind: wire.Fetch, Task: id})
		if err == nil && answer.Kind != wire.Yes {
			return errors.New("the executor does not have the result")
		}
		if err == nil || retries == d.settings.fetchRetries || !d.host.Sleep(ctx, d.settings.fetchRetryWait) {
			return err
		}
	}
}

func (d *driver) fetched(e *remote, id wire.Task, err error) {
	t := d.activeTask(id)
	if t == nil {
		return
	}
	e.conn.Send(wire.Message{Kind: wire.Release, Task: id})
	if err == nil {
		d.complete(t)
		return
	}
	reason := facts.FetchFailed
	if errors.Is(err, context.DeadlineExceeded) {
		reason, err = facts.FetchTimeout, fmt.Errorf("no answer in %v", d.settings.fetchTimeout)
	}
	d.host.Fact(facts.TaskResultLost, facts.KeyExecutor, e.ID, facts.KeyTask, id.Name,
		facts.KeyAttempt, strconv.Itoa(id.Attempt), facts.KeyAddress, e.Address, facts.KeyReason, reason)
	if t.failures++; t.failures < d.settings.maxTaskFailures {
		d.requeue(t)
		return
	}
	d.abort(facts.AbortTaskFailures, fmt.Errorf("task %s failed %d times, last with TaskResultLost: fetching from executor %s at %s: %w",
		id.Name, t.failures, e.ID, e.Address, err))
}
