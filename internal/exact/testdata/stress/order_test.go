package stress

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/squall/squall/internal/exact"
)

var (
	earlier = flag.Uint64("earlier", 0, "how many other runs TestPrintOrder makes first")
	seeds   = flag.Uint64("seeds", 3, "how many seeds to repeat under disturbance")
)

func TestMain(m *testing.M) {
	if !exact.Enabled() {
		fmt.Println("not on the exact runtime")
		os.Exit(1)
	}
	m.Run()
}

// TestPrintOrder lets the caller compare processes.
func TestPrintOrder(t *testing.T) {
	for i := range *earlier {
		simulate(t, 100+i)
	}
	fmt.Println(simulate(t, 7))
}

func TestSeedsDiffer(t *testing.T) {
	a, b := simulate(t, 1), simulate(t, 2)
	for _, part := range parts {
		if part.seeded && a[part.name] == b[part.name] {
			t.Errorf("%s is the same for two seeds", part.name)
		}
	}
}

func TestOutsidersDoNotChangeTheOrder(t *testing.T) {
	for seed := range *seeds {
		want := simulate(t, seed)
		stop := disturb()
		got := simulate(t, seed)
		stop()
		if !maps.Equal(got, want) {
			t.Errorf("seed %d:\n got %v\nwant %v", seed, got, want)
		}
	}
}

// disturb starts what can go on beside a run.
func disturb() (stop func()) {
	var stopped atomic.Bool
	var wg sync.WaitGroup
	for _, act := range []func(){
		runtime.GC,
		func() { runtime.Stack(make([]byte, 1<<10), true) },
		func() { go runtime.Gosched() },
		func() {
			logLock.Lock()
			defer logLock.Unlock()
			runtime.Gosched()
			_, _ = os.ReadDir(".")
		},
	} {
		wg.Go(func() {
			for !stopped.Load() {
				act()
				time.Sleep(time.Millisecond)
			}
		})
	}
	return func() { stopped.Store(true); wg.Wait() }
}

func TestParallelRunsTakeTurns(t *testing.T) {
	want := simulate(t, 3)
	for range 3 {
		t.Run("", func(t *testing.T) {
			t.Parallel()
			if got := simulate(t, 3); !maps.Equal(got, want) {
				t.Errorf("got %v\nwant %v", got, want)
			}
		})
	}
}

func BenchmarkEmptyRun(b *testing.B) {
	for b.Loop() {
		exact.Begin(1, nil)()
	}
}
