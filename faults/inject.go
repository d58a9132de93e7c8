package faults

import (
	"fmt"
	"time"

	"github.com/squall/squall/internal/aim"
	"github.com/squall/squall/internal/levers"
	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/trace"
)

// Inject arms the fault in w. Calling heal ends it and undoes whatever lasts;
// a second call does nothing. Where faults compete for a request, the one
// injected first has it. Inject panics if [Fault.Validate] fails.
func (f Fault) Inject(w *sim.World) (heal func()) {
	if err := f.Validate(); err != nil {
		panic(fmt.Errorf("inject %s: %w", f, err))
	}
	k := kindNamed(f.Kind)
	in := &injection{Fault: f, family: k.family, world: levers.Of(w), trace: w.Trace()}
	k.arm(in)
	in.awaitTrigger()
	return in.heal
}

// injection is one fault in one world. Its window opens at most once.
type injection struct {
	Fault
	family string
	world  levers.World
	trace  *trace.Trace

	open, healed bool
	// revision is the store's when the window opened.
	revision     int64
	passed, hits int
	// What to do when the window opens, when it closes, and on healing.
	onOpen, onClose, onHeal []func()
}

func (in *injection) awaitTrigger() {
	if in.After == nil && in.At == nil {
		if in.Delay > 0 {
			in.world.After(in.Delay, in.start)
			return
		}
		in.start()
		return
	}
	left := max(in.Nth, 1)
	in.world.Observe(func(e *trace.Event) {
		if left == 0 || !in.triggers(e) {
			return
		}
		switch left--; {
		case left > 0:
		case in.Delay > 0:
			in.world.After(in.Delay, in.start)
		default:
			// The window opens at once, to catch this write's own watch events, or this
			// request itself. Actions wait until the API server is done with it.
			revision := in.world.Revision()
			if e.Change != nil {
				revision = e.Change.Revision
			}
			in.openWindow(revision)
			in.world.After(0, in.act)
		}
	})
}

func (in *injection) triggers(e *trace.Event) bool {
	if in.At != nil {
		return e.Type == trace.Request && in.selects(*in.At, e.Call)
	}
	return aim.SelectsWrite(*in.After, e)
}

func (in *injection) start() {
	in.openWindow(in.world.Revision())
	in.act()
}

func (in *injection) openWindow(revision int64) {
	if in.healed {
		return
	}
	in.open, in.revision = true, revision
	if in.For > 0 {
		in.world.After(in.For, in.closeWindow)
	}
}

func (in *injection) act() {
	if in.open {
		drainActions(&in.onOpen)
	}
}

func (in *injection) closeWindow() {
	in.open = false
	drainActions(&in.onClose)
}

func (in *injection) heal() {
	in.healed = true
	in.closeWindow()
	drainActions(&in.onHeal)
}

func drainActions(actions *[]func()) {
	due := *actions
	*actions = nil
	for _, action := range due {
		action()
	}
}

// undoAfter runs undo once: when d has passed or on healing, whichever is
// first. With a d of zero it waits for healing.
func (in *injection) undoAfter(d time.Duration, undo func()) {
	if in.healed {
		undo()
		return
	}
	pending := []func(){undo}
	once := func() { drainActions(&pending) }
	in.onHeal = append(in.onHeal, once)
	if d > 0 {
		in.world.After(d, once)
	}
}

// live reports whether the fault can still hit anything.
func (in *injection) live() bool { return in.open && (in.Times == 0 || in.hits < in.Times) }

// take counts one match, and reports whether it is to be hit.
func (in *injection) take() bool {
	if !in.live() {
		return false
	}
	if in.passed < in.Skip {
		in.passed++
		return false
	}
	in.hits++
	return true
}

// strike calls hit when the window opens, and then every so often if every is
// not zero. If hit finds nothing, it is called again a second after the next
// event that might have brought it something.
func (in *injection) strike(every time.Duration, brings func(*trace.Event) bool, hit func() bool) {
	waiting := false
	var attempt func()
	attempt = func() {
		switch {
		case !in.live():
		case !hit():
			waiting = true
		case every > 0:
			in.world.After(every, attempt)
		}
	}
	in.onOpen = append(in.onOpen, attempt)
	in.world.Observe(func(e *trace.Event) {
		if waiting && brings(e) {
			waiting = false
			in.world.After(time.Second, attempt)
		}
	})
}

// fired records a hit. e says what was hit.
func (in *injection) fired(e trace.Event, format string, args ...any) {
	e.Type, e.Name, e.Message = trace.Fault, in.Kind, fmt.Sprintf(format, args...)
	if e.Fields == nil {
		e.Fields = map[string]string{}
	}
	e.Fields["family"] = in.family
	in.world.Record(&e)
}

func (in *injection) firedAtCall(c *trace.Call, outcome string) {
	in.fired(trace.Event{Process: c.Process, Call: c}, "%s -> %s", c, outcome)
}

func refOf(collection trace.Ref, o trace.Object) trace.Ref {
	collection.Namespace, collection.Name = o.GetNamespace(), o.GetName()
	return collection
}
