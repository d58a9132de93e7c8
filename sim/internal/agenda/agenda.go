// Package agenda is the queue of things that the world will do, by virtual time.
package agenda

import (
	"container/heap"
	"time"
)

// Agenda gives out actions by due time, and in the order added when times tie.
type Agenda struct {
	items items
	added uint64
}

type item struct {
	due   time.Duration
	order uint64
	index int
	do    func()
}

// Add queues do. cancel may be called at any time, and more than once.
func (a *Agenda) Add(due time.Duration, do func()) (cancel func()) {
	a.added++
	it := &item{due: due, order: a.added, do: do}
	heap.Push(&a.items, it)
	return func() {
		if it.index >= 0 {
			heap.Remove(&a.items, it.index)
		}
	}
}

// Next returns the earliest due time, if anything is queued.
func (a *Agenda) Next() (due time.Duration, ok bool) {
	if len(a.items) == 0 {
		return 0, false
	}
	return a.items[0].due, true
}

// Pop removes and returns the earliest action that is due by now, or nil.
func (a *Agenda) Pop(now time.Duration) func() {
	if due, ok := a.Next(); !ok || due > now {
		return nil
	}
	return heap.Pop(&a.items).(*item).do
}

type items []*item

func (q items) Len() int { return len(q) }

func (q items) Less(i, j int) bool {
	return q[i].due < q[j].due || q[i].due == q[j].due && q[i].order < q[j].order
}

func (q items) Swap(i, j int) {
	q[i], q[j] = q[j], q[i]
	q[i].index, q[j].index = i, j
}

func (q *items) Push(x any) {
	it := x.(*item)
	it.index = len(*q)
	*q = append(*q, it)
}

func (q *items) Pop() any {
	last := len(*q) - 1
	it := (*q)[last]
	(*q)[last], *q = nil, (*q)[:last]
	it.index = -1
	return it
}
