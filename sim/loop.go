package sim

import (
	"cmp"
	"slices"
	"sync"
	"testing/synctest"
	"time"

	"github.com/squall/squall/internal/exact"
)

const (
	// longestNap makes the driver show progress to the watchdog while only the
	// processes' own timers are firing.
	longestNap = 30 * time.Second
	// stepsPerCollection is how often the exact runtime may collect garbage.
	stepsPerCollection = 64
	// maxPosts drops what a goroutine that logs in an endless loop would pile up.
	maxPosts = 100_000
)

// inbox carries work from the processes' goroutines to the driver.
type inbox struct {
	mu     sync.Mutex
	posts  []post
	closed bool
	wake   chan struct{}
}

type post struct {
	// from is the serial number of the process, or noProcess.
	from int
	do   func()
}

const noProcess = -1

// post has the driver run do at the current virtual instant.
func (in *inbox) post(from int, do func()) {
	in.mu.Lock()
	if !in.closed && len(in.posts) < maxPosts {
		in.posts = append(in.posts, post{from, do})
	}
	in.mu.Unlock()
	select {
	case in.wake <- struct{}{}:
	default:
	}
}

// take sorts by process, which removes one source of disorder on the stock runtime.
func (in *inbox) take() []post {
	select {
	case <-in.wake:
	default:
	}
	in.mu.Lock()
	defer in.mu.Unlock()
	posts := in.posts
	in.posts = nil
	slices.SortStableFunc(posts, func(a, b post) int { return cmp.Compare(a.from, b.from) })
	return posts
}

func (in *inbox) close() {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.closed, in.posts = true, nil
}

// runUntil drives the world until the deadline, or until done, which may be nil.
// On return every goroutine is idle.
func (w *World) runUntil(deadline time.Duration, done func() bool) {
	for {
		w.awaitIdle()
		w.roster.endCleanUps(false)
		if w.cutShort {
			return
		}
		if posts := w.inbox.take(); len(posts) > 0 {
			for _, p := range posts {
				p.do()
			}
			continue
		}
		if done != nil && done() {
			return
		}
		now := w.elapsed()
		if action := w.dueAction(min(now, deadline)); action != nil {
			action()
			continue
		}
		if now >= deadline {
			return
		}
		w.foldIdleTime()
		w.nap(w.nextDue(deadline) - now)
	}
}

// dueAction holds the cluster's work back during a webhook call, because the
// component whose write is being admitted is still in mid-step.
func (w *World) dueAction(now time.Duration) func() {
	if action := w.agenda.Pop(now); action != nil || w.inWebhook > 0 {
		return action
	}
	return w.chores.Pop(now)
}

func (w *World) nextDue(deadline time.Duration) time.Duration {
	if due, ok := w.agenda.Next(); ok {
		deadline = min(deadline, due)
	}
	if due, ok := w.chores.Next(); ok && w.inWebhook == 0 {
		deadline = min(deadline, due)
	}
	return deadline
}

func (w *World) awaitIdle() {
	steps := w.steps.Add(1)
	w.turn.Unlock()
	defer w.turn.Lock()
	if w.options.Backend != Virtual {
		return
	}
	synctest.Wait()
	if steps%stepsPerCollection == 0 {
		exact.Collect()
	}
}

// nap lets the clock move, until d has passed or a process posts something.
func (w *World) nap(d time.Duration) {
	w.turn.Unlock()
	defer w.turn.Lock()
	w.alarm.Reset(min(d, longestNap))
	select {
	case <-w.alarm.C:
	case <-w.inbox.wake:
		w.alarm.Stop()
	}
}
