// Package exact makes a testing/synctest bubble repeatable: one seed, one order
// of events. That takes the runtime which package overlay builds. On a stock
// runtime this package still links, and does nothing.
package exact

import (
	"runtime"
	"runtime/debug"
	"sync"
	"time"
	_ "unsafe" // for go:linkname
)

// The exact runtime declares and sets these variables. On a stock runtime the
// declarations here are the only ones, and they stay nil.

//go:linkname runtimeBegin runtime.exactBeginV1
var runtimeBegin func(seed uint64, onPanic func(any) bool)

//go:linkname runtimeEnd runtime.exactEndV1
var runtimeEnd func()

//go:linkname runtimeHeap runtime.exactHeapV1
var runtimeHeap func() (inUse, survived uint64)

//go:linkname runtimeLockWaiters runtime.exactLockWaitersV1
var runtimeLockWaiters func() []uint64

const (
	// minGarbageBytes is the least growth of the heap that is worth a collection.
	minGarbageBytes = 64 << 20
	// backstopGCPercent leaves collection to Collect, unless an operator allocates
	// without ever going idle. That should end as a reported hang, not out of memory.
	backstopGCPercent = 1000
	// restoreDelay spares runs that follow each other from stopping the world.
	restoreDelay = 100 * time.Millisecond
)

// turn is held for the length of a run.
var turn struct {
	sync.Mutex
	runs      uint64
	changed   bool // the two settings below are yet to be restored
	procs     int
	gcPercent int
	restore   *time.Timer
}

// Enabled reports whether this binary runs on the exact runtime.
func Enabled() bool { return runtimeBegin != nil }

// Begin makes the next bubble exact, after waiting for any other run to end. Call
// it outside the bubble, and call end, also outside, once the bubble is over.
//
// If a goroutine of the bubble panics and nothing recovers, onPanic is called on
// that goroutine, after its deferred calls. If it returns true the goroutine ends
// and the process lives. It may be nil.
//
// A run sets GOMAXPROCS to 1 and holds back the garbage collector. Both are put
// back shortly after end, unless another run has begun.
func Begin(seed uint64, onPanic func(value any, stack []byte) (handled bool)) (end func()) {
	if !Enabled() {
		return func() {}
	}
	turn.Lock()
	turn.runs++
	if turn.restore != nil {
		turn.restore.Stop()
	}
	procs := runtime.GOMAXPROCS(1)
	if !turn.changed {
		turn.changed, turn.procs, turn.gcPercent = true, procs, debug.SetGCPercent(backstopGCPercent)
	}
	runtimeBegin(seed, func(value any) bool { return onPanic != nil && onPanic(value, debug.Stack()) })
	return sync.OnceFunc(func() {
		defer turn.Unlock()
		runtimeEnd()
		Collect()
		run := turn.runs
		turn.restore = time.AfterFunc(restoreDelay, func() { restoreAfter(run) })
	})
}

func restoreAfter(run uint64) {
	turn.Lock()
	defer turn.Unlock()
	if turn.runs == run {
		turn.changed = false
		runtime.GOMAXPROCS(turn.procs)
		debug.SetGCPercent(turn.gcPercent)
	}
}

// Collect collects garbage if the heap has grown a lot, and otherwise takes a few
// nanoseconds. It does not change the order of events in the bubble.
func Collect() {
	if !Enabled() {
		return
	}
	if inUse, survived := runtimeHeap(); inUse > survived+max(survived, minGarbageBytes) {
		runtime.GC()
	}
}

// LockWaiters returns the IDs of the goroutines in the caller's bubble that wait for a
// mutex. Unlike a stack dump, it takes microseconds. The bubble must be idle.
func LockWaiters() []uint64 {
	if runtimeLockWaiters == nil {
		return nil
	}
	return runtimeLockWaiters()
}
