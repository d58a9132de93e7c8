// Package stress holds the tests that only pass on the exact runtime.
package stress

import (
	"context"
	cryptorand "crypto/rand"
	"crypto/sha256"
	"fmt"
	"hash/maphash"
	"iter"
	"maps"
	oldrand "math/rand"
	"math/rand/v2"
	"os"
	"runtime"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/squall/squall/internal/exact"
)

// State that outlives a run, as libraries have.
var (
	neverStop  = make(chan struct{})
	madeAtInit = numbered(40)
	lazyMap    = sync.OnceValue(func() map[string]int { return numbered(40) })
	lazyOrder  = sync.OnceValue(func() []int { return slices.Collect(maps.Values(numbered(40))) })
	counters   = sync.Pool{New: func() any { return new(int) }}
	logLock    sync.Mutex // also taken outside the bubble
)

//go:noinline
func garbage(size int) []byte { return make([]byte, size) }

func numbered(n int) map[string]int {
	m := map[string]int{}
	for i := range n {
		m[fmt.Sprint("key", i)] = i
	}
	return m
}

func inBubble(t *testing.T, seed uint64, f func(*testing.T)) {
	defer exact.Begin(seed, nil)()
	synctest.Test(t, f)
}

type logFunc func(values ...any)

// parts each log what one source of chance did. A seeded part must vary with the seed.
var parts = []struct {
	name   string
	seeded bool
	run    func(log logFunc)
}{
	{"rand", true, func(log logFunc) { log(oldrand.Int63()) }},
	{"rand/v2", true, func(log logFunc) { log(rand.Uint64()) }},
	{"crypto/rand", true, func(log logFunc) { log(cryptorand.Text()) }},
	{"maphash", true, func(log logFunc) { log(maphash.String(maphash.MakeSeed(), "x")) }},
	{"new map", true, func(log logFunc) { log(slices.Collect(maps.Values(numbered(3000)))) }},
	{"old map", true, func(log logFunc) { log(slices.Collect(maps.Values(madeAtInit))) }},
	{"lazy map", true, func(log logFunc) { log(slices.Collect(maps.Values(lazyMap()))) }},
	{"lazy order", false, func(log logFunc) { log(lazyOrder()) }},
	{"sync.Map", false, rangeSyncMap},
	{"select", true, selectReady},
	{"timers", true, tieTimers},
	{"two timers", true, selectTwoTimers},
	{"cancel", false, cancelChildren},
	{"workers", true, contend},
	{"busy", false, keepBusy},
}

func rangeSyncMap(log logFunc) {
	var m sync.Map
	for i := range 50 {
		m.Store(i, i)
	}
	for key := range m.Range {
		log(key)
	}
}

func selectReady(log logFunc) {
	ready := make(chan int)
	close(ready)
	for range 1500 {
		select {
		case <-ready:
			log("first")
		case <-ready:
			log("second")
		}
	}
}

func tieTimers(log logFunc) {
	for i := range 20 {
		time.AfterFunc(time.Second, func() { log(i) })
	}
	time.Sleep(2 * time.Second)
}

// selectTwoTimers waits as a work queue does. A select arms its timers in the order
// in which it locks their channels, which on a stock runtime follows addresses.
func selectTwoTimers(log logFunc) {
	var wg sync.WaitGroup
	for i := range 10 {
		wg.Go(func() {
			heartbeat := time.NewTicker(time.Minute)
			defer heartbeat.Stop()
			for range 100 {
				select {
				case <-heartbeat.C:
				case <-time.After(time.Second):
				}
				log(i)
			}
		})
	}
	wg.Wait()
}

func cancelChildren(log logFunc) {
	parent, cancel := context.WithCancel(context.Background())
	var wg sync.WaitGroup
	for i := range 40 {
		child, stop := context.WithCancel(parent)
		wg.Go(func() { defer stop(); <-child.Done(); log(i) })
	}
	time.Sleep(time.Second)
	cancel()
	wg.Wait()
}

// contend has more runnable goroutines than the scheduler's local queue holds.
func contend(log logFunc) {
	var wg sync.WaitGroup
	var mu sync.RWMutex
	for i := range 300 {
		wg.Go(func() {
			next, stop := iter.Pull(func(yield func(int) bool) { runtime.Gosched(); yield(i) })
			defer stop()
			log(next())
			if i%100 == 0 {
				mu.Lock()
				defer mu.Unlock()
				time.Sleep(rand.N(5 * time.Millisecond))
			}
			count := counters.Get().(*int)
			*count++
			log(i, *count, time.Now().UnixNano())
			counters.Put(count)
		})
	}
	wg.Wait()
}

// keepBusy gives preemption, system calls and the collector their chances.
func keepBusy(log logFunc) {
	var wg sync.WaitGroup
	for i := range 3 {
		wg.Go(func() {
			for range 8 {
				sha256.Sum256(garbage(1 << 20))
				_, _ = os.Stat(".")
				log(i)
			}
			exact.Collect()
		})
	}
	wg.Wait()
}

// simulate runs all parts at once. It returns a hash of each part's log, and
// under "all" a hash of how they interleaved.
func simulate(t *testing.T, seed uint64) map[string]string {
	logs := map[string][]byte{}
	inBubble(t, seed, func(*testing.T) {
		var wg sync.WaitGroup
		for _, part := range parts {
			wg.Go(func() {
				part.run(func(values ...any) {
					logLock.Lock()
					defer logLock.Unlock()
					logs[part.name] = fmt.Appendln(logs[part.name], values...)
					logs["all"] = fmt.Appendln(logs["all"], time.Now().UnixNano(), part.name, values)
				})
			})
		}
		wg.Wait()
	})
	hashes := map[string]string{}
	for name, log := range logs {
		hashes[name] = fmt.Sprintf("%.6x", sha256.Sum256(log))
	}
	return hashes
}
