package stress

import (
	"flag"
	"hash/maphash"
	"math"
	"math/rand/v2"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/squall/squall/internal/exact"
)

var decline = flag.Bool("decline", false, "run TestDeclinedPanic, which kills the process")

func explode(value any) { panic(value) }

func TestBarePanicIsCaught(t *testing.T) {
	var caught []any
	defer exact.Begin(1, func(value any, stack []byte) bool {
		caught = append(caught, value)
		if !strings.Contains(string(stack), "stress.explode") {
			t.Errorf("the stack lacks the panicking function:\n%s", stack)
		}
		return true
	})()
	synctest.Test(t, func(*testing.T) {
		for _, f := range []func(){
			func() { explode("bare") },
			func() { defer func() { _ = recover() }(); explode("recovered") },
			func() { defer explode("second"); explode("first") },
			func() { defer explode("exiting"); runtime.Goexit() },
			func() { runtime.LockOSThread(); explode("locked") },
		} {
			go f()
			synctest.Wait()
		}
	})
	if want := []any{"bare", "second", "exiting", "locked"}; !slices.Equal(caught, want) {
		t.Errorf("caught %v, want %v", caught, want)
	}
}

func TestDeclinedPanic(t *testing.T) {
	if !*decline {
		t.Skip("needs -decline")
	}
	defer exact.Begin(1, func(any, []byte) bool { return false })()
	synctest.Test(t, func(*testing.T) { go explode("declined"); synctest.Wait() })
}

func TestLockWaitsLetTheClockAdvance(t *testing.T) {
	inBubble(t, 1, func(t *testing.T) {
		var mu sync.Mutex
		var rw sync.RWMutex
		start := time.Now()
		for _, pair := range [][2]sync.Locker{{&mu, &mu}, {&rw, rw.RLocker()}, {rw.RLocker(), &rw}} {
			pair[0].Lock()
			time.AfterFunc(time.Hour, pair[0].Unlock)
			pair[1].Lock()
			pair[1].Unlock()
		}
		if got := time.Since(start); got != 3*time.Hour {
			t.Errorf("waited %v, want 3h", got)
		}
	})
}

func TestRestlessOutsiderDoesNotStallLockWaits(t *testing.T) {
	var stop atomic.Bool
	defer stop.Store(true)
	go func() {
		for !stop.Load() {
			runtime.Gosched()
		}
	}()
	inBubble(t, 1, func(t *testing.T) {
		var mu sync.Mutex
		start := time.Now()
		mu.Lock()
		for range 2000 { // with undiminished patience, this outlasts the test's timeout
			time.AfterFunc(time.Second, mu.Unlock)
			mu.Lock()
		}
		if got := time.Since(start); got != 2000*time.Second {
			t.Errorf("waited %v, want 2000s", got)
		}
	})
}

func TestLockWaiterIsNotStarved(t *testing.T) {
	inBubble(t, 1, func(t *testing.T) {
		var mu sync.Mutex
		served := false
		mu.Lock()
		go func() { mu.Lock(); served = true; mu.Unlock() }()
		for range 5 {
			time.Sleep(time.Second)
			mu.Unlock()
			mu.Lock()
		}
		if !served {
			t.Error("the waiter never got the lock")
		}
		mu.Unlock()
	})
}

func TestInitChannelsAreDurable(t *testing.T) {
	inBubble(t, 1, func(t *testing.T) {
		start := time.Now()
		time.AfterFunc(time.Hour, func() { neverStop <- struct{}{} })
		<-neverStop
		time.AfterFunc(time.Hour, func() { <-neverStop })
		neverStop <- struct{}{}
		select {
		case <-neverStop:
		case <-time.After(time.Hour):
		}
		if got := time.Since(start); got != 3*time.Hour {
			t.Errorf("waited %v, want 3h", got)
		}
	})
}

func TestOtherOutsideChannelsHoldTheClock(t *testing.T) {
	outside := make(chan int)
	time.AfterFunc(5*time.Millisecond, func() { close(outside) })
	inBubble(t, 1, func(t *testing.T) {
		select {
		case <-outside:
		case <-time.After(time.Hour):
			t.Error("the clock advanced")
		}
	})
}

func TestChannelSpinnerYields(t *testing.T) {
	inBubble(t, 1, func(t *testing.T) {
		closed := make(chan int)
		close(closed)
		var stop atomic.Bool
		go stop.Store(true)
		spins := 0
		for ; !stop.Load() && spins < 5000; spins++ {
			<-closed
		}
		if spins != 1000 {
			t.Errorf("yielded after %d receives, want 1000", spins)
		}
	})
}

func TestWatchdogRunsBesideASpinner(t *testing.T) {
	var spinning, barked, overtaken atomic.Bool
	go func() {
		for !spinning.Load() {
			time.Sleep(time.Millisecond)
		}
		barked.Store(true)
	}()
	inBubble(t, 1, func(t *testing.T) {
		go overtaken.Store(true)
		for spinning.Store(true); !barked.Load(); {
		}
		if overtaken.Load() {
			t.Error("preemption let another goroutine of the bubble run")
		}
	})
}

func TestLeakLeavesLaterRunsAlone(t *testing.T) {
	want := simulate(t, 5)["all"]
	var mu sync.Mutex
	mu.Lock()
	released := make(chan int)
	func() {
		defer func() {
			if recover() == nil {
				t.Error("synctest did not report the leak")
			}
		}()
		inBubble(t, 1, func(*testing.T) { go func() { mu.Lock(); close(released) }() })
	}()
	mu.Unlock()
	if got := simulate(t, 5)["all"]; got != want {
		t.Errorf("got %s after a leak, want %s", got, want)
	}
	<-released
}

func TestWhatMustStayRandom(t *testing.T) {
	dir := t.TempDir()
	check := func(t *testing.T) {
		for range 3 {
			if _, err := os.MkdirTemp(dir, ""); err != nil {
				t.Error(err)
			}
			f, err := os.CreateTemp(dir, "")
			if err != nil {
				t.Fatal(err)
			}
			_ = f.Close()
		}
		if maphash.MakeSeed() == maphash.MakeSeed() || rand.Uint64() == rand.Uint64() {
			t.Error("a random value came twice")
		}
		nans := map[float64]bool{}
		for range 3000 {
			nans[math.NaN()] = true
		}
		if len(nans) != 3000 {
			t.Errorf("the map has %d NaN keys, want 3000", len(nans))
		}
	}
	check(t)
	inBubble(t, 1, check)
}

func TestGarbageIsCollected(t *testing.T) {
	inBubble(t, 1, func(t *testing.T) {
		var stats runtime.MemStats
		for range 40 {
			garbage(8 << 20)
			exact.Collect()
			if runtime.ReadMemStats(&stats); stats.HeapAlloc > 100<<20 {
				t.Fatalf("the heap holds %d MiB", stats.HeapAlloc>>20)
			}
		}
	})
}

var procsAtStart = runtime.GOMAXPROCS(0)

func TestSettingsAreRestored(t *testing.T) {
	inBubble(t, 1, func(t *testing.T) {
		if procs := runtime.GOMAXPROCS(0); procs != 1 {
			t.Errorf("GOMAXPROCS is %d in a run", procs)
		}
	})
	for runtime.GOMAXPROCS(0) != procsAtStart { // the test's timeout bounds this
		time.Sleep(10 * time.Millisecond)
	}
}
