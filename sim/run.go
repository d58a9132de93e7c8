package sim

import (
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/squall/squall/internal/exact"
	"github.com/squall/squall/sim/internal/ambient"
	"github.com/squall/squall/sim/internal/callsite"
	"github.com/squall/squall/sim/internal/remote"
	"github.com/squall/squall/sim/trace"
)

// bootTime lets operators fill their caches and elect a leader before the body starts.
const bootTime = time.Second

// maxAttempts bounds how often a run is begun, when a stopped process spoils it.
const maxAttempts = 5

var oneRunAtATime sync.Mutex

// Test runs body in a new world. Beyond body's own assertions it fails t if the
// world could not be built, a process panicked or got stuck, or the run was
// inconclusive. Assert on the *testing.T that body is given.
func Test(t *testing.T, options Options, body func(t *testing.T, w *World)) *trace.Trace {
	t.Helper()
	record, err := Run(t, options, body)
	if err != nil {
		t.Fatal(err)
	}
	failures, notes := remarksOn(record)
	for _, note := range notes {
		t.Log(note)
	}
	for _, failure := range failures {
		t.Error(failure)
	}
	return record
}

// remarksOn returns what [Test] prints, with no Secret's value: a test's log is often public.
func remarksOn(record *trace.Trace) (failures, notes []string) {
	mask := sync.OnceValue(record.Mask)
	for event := range record.Of(trace.Process) {
		if event.Name == trace.ProcessPanicked || event.Name == trace.ProcessStuck {
			failures = append(failures, fmt.Sprintf("%s %s: %s\n%s", event.Process, event.Name, mask()(event.Message), mask()(event.Stack)))
		}
	}
	for _, reason := range record.Inconclusive() {
		failures = append(failures, "inconclusive: "+mask()(reason))
	}
	for event := range record.Of(trace.Note) {
		notes = append(notes, "note: "+mask()(event.Message))
	}
	return failures, notes
}

// Run runs body in a new world and returns the trace, passing no judgement on it.
// The operators have been running for a second when body starts. The error is
// about the options, such as a file that cannot be read.
//
// On the stock runtime, a process that was crashed may freeze the clock as it cleans up.
// The run is then begun again, so body may be called more than once.
func Run(t *testing.T, options Options, body func(t *testing.T, w *World)) (*trace.Trace, error) {
	t.Helper()
	if start := options.start(); start.Year() < 2000 || start.Year() > 2200 {
		return nil, fmt.Errorf("cannot start a run in %d: Options.Start must be in the years 2000 to 2200", start.Year())
	}
	installs, err := loadInstalls(options)
	if err != nil {
		return nil, err
	}
	oneRunAtATime.Lock()
	defer oneRunAtATime.Unlock()
	for attempt := 1; ; attempt++ {
		if record, spoilt, err := runOnce(t, options, installs, body); !spoilt || attempt == maxAttempts {
			return record, err
		}
	}
}

func runOnce(t *testing.T, options Options, installs installs, body func(*testing.T, *World)) (record *trace.Trace, spoilt bool, err error) {
	t.Helper()
	w := newWorld(options)
	if options.Backend == Envtest {
		// It starts first, so that the real programs get the real environment.
		if w.real, err = remote.Start(); err != nil {
			return nil, false, err
		}
		// A program that will not stop is killed, so an error leaves nothing to act on.
		defer func() { _ = w.real.Stop() }()
	}
	restore, err := ambient.Take(options.Seed)
	if err != nil {
		return nil, false, err
	}
	defer restore()
	var bootErr error
	live := func(t *testing.T) {
		w.turn.Lock()
		defer w.turn.Unlock()
		defer w.shutDown()
		if bootErr = w.boot(installs); bootErr == nil {
			body(t, w)
		}
	}
	if options.Backend != Virtual {
		live(t)
		return w.trace, false, bootErr
	}
	w.trace.Exact = exact.Enabled()
	defer exact.Begin(options.Seed, onBarePanic)()
	defer exact.Route(currentSystem)()
	if !w.inBubble(t, live) {
		if record, spoilt = w.abandon(); record == w.trace {
			w.roster.endCleanUps(true)
			err = bootErr
		}
		return record, spoilt, err
	}
	record = w.trace
	*w = World{} // a leaked goroutine would keep all of it alive, and can never run again
	return record, false, bootErr
}

// inBubble reports whether live ended, rather than hung.
func (w *World) inBubble(t *testing.T, live func(*testing.T)) bool {
	ended := make(chan struct{})
	failed := true
	var abandoned atomic.Bool
	go func() {
		defer close(ended)
		defer func() {
			// Should an abandoned run come back to life, it finds its driver locked out: a deadlock.
			if r := recover(); r != nil && !abandoned.Load() {
				if !strings.Contains(fmt.Sprint(r), "blocked goroutines remain") {
					panic(r)
				}
				failed = false
				w.noteLeak()
			}
		}()
		synctest.Test(t, func(t *testing.T) { // ends this goroutine if live fails its test
			w.bubble.Store(callsite.Self().Bubble())
			time.Sleep(time.Until(w.options.start()))
			live(t)
		})
		failed = false
	}()
	if !w.watch(ended) {
		abandoned.Store(true)
		return false
	}
	if failed {
		t.FailNow()
	}
	return true
}

func (w *World) boot(installs installs) error {
	w.trace.Start = time.Now()
	w.inbox.wake = make(chan struct{}, 1)
	w.alarm = time.NewTimer(longestNap)
	if err := w.buildCluster(installs); err != nil {
		return err
	}
	if err := w.startOperators(installs.deployments); err != nil {
		return err
	}
	if w.options.Backend == RealTime && len(w.options.Operators) == 0 {
		w.Advance(bootTime / 20) // only the cluster has to start, and somebody is waiting
	} else {
		w.Advance(bootTime)
	}
	if installs.shipsWebhooks && len(w.options.Operators) > 0 {
		w.awaitWebhooks()
	}
	return nil
}

// shutDown ends every process unrecorded. One that will not end may be deadlocked,
// and that is recorded.
func (w *World) shutDown() {
	w.closed = true
	w.inbox.close()
	for _, p := range w.roster.all {
		p.kill()
	}
	w.network.Close()
	w.alarm.Stop()
	defer w.roster.endCleanUps(true)
	w.turn.Unlock()
	defer w.turn.Lock()
	if w.options.Backend != Virtual {
		w.roster.awaitReturn(5 * time.Second)
		return
	}
	// The clock stops when the body returns, so let back-offs and grace periods run out first.
	time.Sleep(2 * time.Minute)
	synctest.Wait()
	w.findDeadlocks()
}

func onBarePanic(value any, stack []byte) (handled bool) {
	owner, _ := ambient.CurrentOrFoster()
	t, owned := owner.(tenant)
	if owned {
		t.panicked(value, string(stack), true)
	}
	return owned
}
