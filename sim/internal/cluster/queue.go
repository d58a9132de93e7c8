package cluster

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

const (
	minReaction = 10 * time.Millisecond
	maxReaction = 40 * time.Millisecond
	firstRetry  = 50 * time.Millisecond
	maxRetry    = 5 * time.Minute
)

// queue calls sync for a key some time after it is added. A key has at most one
// timer, the earliest asked for. So a sync that needs a later look must ask for
// it each time, and one that does not leaves no timer behind.
type queue[K comparable] struct {
	component
	sync     func(K) error
	timers   map[K]timer
	failures map[K]failure
	failed   int
}

type timer struct {
	due    time.Time
	cancel func()
}

type failure struct {
	count, order int
	// unadmitted is true if the server's own admission refused the write, which only a change of its inputs can alter.
	unadmitted bool
}

func newQueue[K comparable](c component, sync func(K) error) *queue[K] {
	q := &queue[K]{component: c, sync: sync, timers: map[K]timer{}, failures: map[K]failure{}}
	c.onRetry = append(c.onRetry, func() { q.retry(func(failure) bool { return true }) })
	c.onAdmissionChange = append(c.onAdmissionChange, func() { q.retry(func(f failure) bool { return f.unadmitted }) })
	return q
}

// add syncs the keys after a component's usual reaction time.
func (q *queue[K]) add(keys ...K) {
	now := q.host.Now()
	for _, key := range keys {
		if t, ok := q.timers[key]; !ok || t.due.Sub(now) > maxReaction {
			q.at(key, now.Add(q.between(minReaction, maxReaction)))
		}
	}
}

// at syncs the key no later than due.
func (q *queue[K]) at(key K, due time.Time) {
	if t, ok := q.timers[key]; ok && !t.due.After(due) {
		return
	}
	q.cancel(key)
	q.timers[key] = timer{due, q.host.After(max(due.Sub(q.host.Now()), 0), func() {
		delete(q.timers, key)
		q.run(key)
	})}
}

func (q *queue[K]) cancel(key K) {
	if t, ok := q.timers[key]; ok {
		t.cancel()
		delete(q.timers, key)
	}
}

// run syncs the key now.
func (q *queue[K]) run(key K) {
	err := q.sync(key)
	if err == nil {
		delete(q.failures, key)
		return
	}
	q.failed++
	f := failure{q.failures[key].count + 1, q.failed, apierrors.IsForbidden(err) && !strings.HasPrefix(err.Error(), "admission webhook")}
	q.failures[key] = f
	// Where time cannot help, a timer would only keep the world from settling.
	switch {
	case f.unadmitted:
	case apierrors.IsInvalid(err):
		q.host.Note(fmt.Sprintf("a write by the %s was refused: %v", q.actor, err))
	default:
		q.at(key, q.host.Now().Add(doubled(firstRetry, f.count-1, maxRetry)))
	}
}

func (q *queue[K]) retry(wanted func(failure) bool) {
	if len(q.failures) == 0 {
		return
	}
	keys := slices.SortedFunc(maps.Keys(q.failures), func(a, b K) int { return cmp.Compare(q.failures[a].order, q.failures[b].order) })
	q.add(filter(keys, func(key K) bool { return wanted(q.failures[key]) })...)
}

// doubled is exponential back-off.
func doubled(base time.Duration, times int, limit time.Duration) time.Duration {
	return min(base<<min(times, 20), limit)
}
