// Package retry creates an operator's secondary resources under back-off. A
// short wait is slept in place. A long one is parked: the Tracker remembers it,
// and the reconcile worker is free until it is due.
package retry

import (
	"context"
	"maps"
	"sync"
	"time"

	"github.com/benbjohnson/clock"

	"github.com/squall/squall/operator/internal/policy"
)

const sweepPeriod = time.Minute

// Owner names the resource for which a child is made.
type Owner struct{ Kind, Namespace, Name string }

// Child names an object in its owner's namespace.
type Child struct{ Resource, Name string }

// Key identifies one create.
type Key struct {
	Owner Owner
	Run   policy.Run
	Child Child
}

// progress is what a create carries from one pass to the next.
type progress struct {
	failures int
	// verdict is set when no try is left, and only the last reply's hint remains to be waited out.
	verdict *GivenUp
}

type entry struct {
	progress
	due time.Time
}

// Tracker remembers parked creates. It has no delete hook: the entry of an
// owner that is gone is left to the sweep.
type Tracker struct {
	clock  clock.Clock
	policy policy.Set

	mu      sync.Mutex
	entries map[Key]entry
}

// NewTracker returns an empty tracker. Its sweep runs under Start.
func NewTracker(clock clock.Clock, policies policy.Set) *Tracker {
	return &Tracker{clock: clock, policy: policies, entries: map[Key]entry{}}
}

// Start sweeps on a timer until ctx ends.
func (t *Tracker) Start(ctx context.Context) error {
	ticker := t.clock.Ticker(sweepPeriod)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-ticker.C:
			t.sweep()
		}
	}
}

// Left returns the time until every create parked under this owner's name is
// due. A namesake's creates count: it would repeat the very requests that the
// server asked to delay.
func (t *Tracker) Left(owner Owner) time.Duration {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.left(func(key Key) bool { return key.Owner == owner })
}

func (t *Tracker) left(matches func(Key) bool) time.Duration {
	now, longest := t.clock.Now(), time.Duration(0)
	for key, parked := range t.entries {
		if matches(key) {
			longest = max(longest, parked.due.Sub(now))
		}
	}
	return longest
}

// claim returns the time left if a create of this child is parked. Otherwise it
// hands over the progress so far and forgets it, so that no way of ending the
// retry can leave an entry behind.
func (t *Tracker) claim(key Key) (progress, time.Duration) {
	t.mu.Lock()
	defer t.mu.Unlock()
	left := t.left(func(other Key) bool {
		return other.Child == key.Child && other.Owner.Namespace == key.Owner.Namespace
	})
	if left > 0 {
		return progress{}, left
	}
	sofar := t.entries[t.stored(key)].progress
	t.forgetAt(policy.WhenRead, key)
	return sofar, 0
}

func (t *Tracker) finish(key Key) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.forgetAt(policy.WhenFinished, key)
}

func (t *Tracker) forgetAt(moment policy.Moment, key Key) {
	if t.policy.Forget(moment) {
		delete(t.entries, t.stored(key))
	}
}

func (t *Tracker) park(key Key, sofar progress, delay time.Duration) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.entries[t.stored(key)] = entry{sofar, t.policy.Due(t.clock.Now(), delay)}
}

func (t *Tracker) sweep() {
	t.mu.Lock()
	defer t.mu.Unlock()
	now := t.clock.Now()
	maps.DeleteFunc(t.entries, func(_ Key, parked entry) bool { return t.policy.Expired(now.Sub(parked.due)) })
}

func (t *Tracker) stored(key Key) Key {
	key.Run = t.policy.Key(key.Run)
	return key
}
