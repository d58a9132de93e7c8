package proc

import (
	"context"
	"sync"
	"time"

	"github.com/benbjohnson/clock"
)

// Loop runs events one at a time, so the state that they share needs no lock.
// Its queue has no limit, so two loops that post to each other cannot deadlock.
type Loop struct {
	clock   clock.Clock
	parent  context.Context
	ctx     context.Context
	cancel  context.CancelFunc
	helpers sync.WaitGroup
	wake    chan struct{}

	mu    sync.Mutex
	queue []func()

	alarmAt time.Time
	stopped bool
	result  error
}

// NewLoop returns a loop that lasts until Stop or the end of ctx. The caller
// must call Run, which releases it.
func NewLoop(ctx context.Context, c clock.Clock) *Loop {
	l := &Loop{clock: c, parent: ctx, wake: make(chan struct{}, 1)}
	l.ctx, l.cancel = context.WithCancel(ctx)
	return l
}

// Context ends when the loop does.
func (l *Loop) Context() context.Context { return l.ctx }

// Post queues an event. Any goroutine may call it.
func (l *Loop) Post(event func()) {
	l.mu.Lock()
	l.queue = append(l.queue, event)
	l.mu.Unlock()
	l.poke()
}

func (l *Loop) poke() {
	select {
	case l.wake <- struct{}{}:
	default:
	}
}

// Go runs blocking work beside the loop. Run waits for it.
func (l *Loop) Go(work func(ctx context.Context)) {
	l.helpers.Go(func() { work(l.ctx) })
}

// After posts event once d has passed.
func (l *Loop) After(d time.Duration, event func()) {
	timer := l.clock.Timer(d)
	l.Go(func(ctx context.Context) {
		defer timer.Stop()
		select {
		case <-timer.C:
			l.Post(event)
		case <-ctx.Done():
		}
	})
}

// Due reports whether t has come. If not, the loop settles again by then.
// Only the settle function may call it.
func (l *Loop) Due(t time.Time) bool {
	if !l.clock.Now().Before(t) {
		return true
	}
	if l.alarmAt.IsZero() || t.Before(l.alarmAt) {
		l.alarmAt = t
	}
	return false
}

// Stop ends the loop, from within it, with the given result. The first call wins.
func (l *Loop) Stop(result error) {
	if !l.stopped {
		l.stopped, l.result = true, result
	}
}

// Run handles events, and calls settle at the start and after each batch of
// them. It returns Stop's result, or Terminated, once all helpers have ended.
func (l *Loop) Run(settle func()) error {
	defer l.helpers.Wait()
	defer l.cancel()
	for {
		l.drain()
		if l.parent.Err() != nil {
			l.Stop(Terminated())
		}
		if !l.stopped {
			l.alarmAt = time.Time{}
			settle()
		}
		if l.stopped {
			return l.result
		}
		l.wait()
	}
}

func (l *Loop) drain() {
	l.mu.Lock()
	events := l.queue
	l.queue = nil
	l.mu.Unlock()
	for _, event := range events {
		if l.stopped || l.parent.Err() != nil {
			return
		}
		event()
	}
}

func (l *Loop) wait() {
	var alarm <-chan time.Time
	if !l.alarmAt.IsZero() {
		timer := l.clock.Timer(l.clock.Until(l.alarmAt))
		defer timer.Stop()
		alarm = timer.C
	}
	select {
	case <-l.wake:
	case <-alarm:
	case <-l.parent.Done():
	}
}
